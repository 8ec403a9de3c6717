import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { DiscoveryService } from '@nestjs/core';
import { Queue } from 'bullmq';
import { StreamService } from '@hotshelf/redis';
import { Database } from '../database/database.js';
import { family, type Family, samplesBy } from './family.js';

const DEADLINE_MS = 1000;

const COUNT_OUTBOX = `
  SELECT count(*) FILTER (WHERE epoch IS NULL) AS unpublished, count(epoch) AS published,
    (SELECT count(*) FROM outbox_dead) AS dead,
    coalesce(extract(epoch FROM now() - min(created_at) FILTER (WHERE epoch IS NULL)), 0)::float8 AS "lagSeconds"
  FROM outbox`;

type OutboxCounts = Record<'unpublished' | 'published' | 'dead' | 'lagSeconds', number>;

/** The work that waits in Postgres and Redis, asked for at each scrape. Every replica reports the same. */
@Injectable()
export class BacklogMetrics {
  constructor(
    private readonly database: Database,
    private readonly streams: StreamService,
    private readonly discovery: DiscoveryService,
  ) {}

  /** A source that fails or is late is left out: an old figure, or a zero, would say that all is well. */
  async families(): Promise<Family[]> {
    const late = sleep(DEADLINE_MS, [], { ref: false });
    const sources = { outbox: this.outbox(), streams: this.streamGroups(), queues: this.queues() };
    const answers = await Promise.all(
      Object.values(sources).map((answer) => Promise.race([answer.catch(() => []), late])),
    );
    const up = Object.keys(sources).map((source, index) => ({
      labels: { source },
      value: Number(answers[index]!.length > 0),
    }));
    return [...answers.flat(), family('gauge', 'hotshelf_backlog_up', '1 if it answered this scrape.', up)];
  }

  private async outbox(): Promise<Family[]> {
    const [row] = await this.database.query<OutboxCounts>(COUNT_OUTBOX);
    const { lagSeconds, ...counts } = row!;
    const lag = [{ labels: {}, value: lagSeconds }];
    return [
      family(
        'gauge',
        'hotshelf_outbox_events',
        'Events that Postgres still keeps.',
        samplesBy('state', counts),
      ),
      family('gauge', 'hotshelf_outbox_lag_seconds', 'Age of the oldest unpublished event.', lag),
    ];
  }

  private async streamGroups(): Promise<Family[]> {
    const statuses = await Promise.all(
      this.streams.inUse.map(async (stream) => ({
        stream: stream.name,
        ...(await this.streams.status(stream)),
      })),
    );
    const messages = statuses.flatMap(({ stream, groups }) =>
      groups.flatMap(({ name, lag, pending }) =>
        samplesBy('state', { undelivered: lag, pending }, { stream, group: name }),
      ),
    );
    const dead = statuses.map(({ stream, deadIds }) => ({ labels: { stream }, value: deadIds.length }));
    return [
      family('gauge', 'hotshelf_stream_lag_messages', 'Messages that a group has yet to handle.', messages),
      family('gauge', 'hotshelf_stream_dead_letters', 'Messages that some group gave up on.', dead),
    ];
  }

  private async queues(): Promise<Family[]> {
    const queues = this.discovery
      .getProviders()
      .map(({ instance }): unknown => instance)
      .filter((provider) => provider instanceof Queue);
    const jobs = await Promise.all(
      queues.map(async (queue) => {
        const counts = await queue.getJobCounts('waiting', 'prioritized', 'delayed', 'active', 'failed');
        return samplesBy('state', counts, { queue: queue.name });
      }),
    );
    return [family('gauge', 'hotshelf_queue_jobs', 'Jobs in a BullMQ queue.', jobs.flat())];
  }
}
