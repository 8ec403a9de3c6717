import { Injectable } from '@nestjs/common';
import { HotshelfError } from '../core/errors.js';
import { RedisService } from '../core/redis.service.js';
import { Workers } from '../core/workers.js';
import { consumerSettings } from './consumer-settings.js';
import { Consumer } from './consumer.js';
import { listDeadLetters, replayDeadLetters } from './dead-letters.js';
import { requireStreamId } from './define-stream.js';
import { OpenStream } from './open-stream.js';
import { rewind, status } from './stream.lua.js';
import type {
  ConsumerOptions,
  DeadLetter,
  DeadLetterPage,
  Stream,
  StreamHandler,
  StreamStatus,
} from './stream.types.js';

/**
 * Redis Streams with consumer groups: every group handles every message at least once. While Redis is down,
 * calls reject with `REDIS_UNAVAILABLE` and consumers wait.
 */
@Injectable()
export class StreamService {
  readonly #streams = new Map<string, OpenStream>();

  constructor(
    private readonly redis: RedisService,
    private readonly workers: Workers,
  ) {}

  /** The streams that this process has consumed, published to or asked about. */
  get inUse(): Stream<unknown>[] {
    return [...this.#streams.values()].map(({ definition }) => definition);
  }

  /** Resolves to the message's id. The calls of one turn share a round trip and keep their order. */
  async publish<Payload>(stream: Stream<Payload>, payload: NoInfer<Payload>): Promise<string> {
    return this.#open(stream).publish(payload);
  }

  /** Declares the group and, unless workers are off, handles its messages from bootstrap to shutdown. */
  consume<Payload>(stream: Stream<Payload>, options: ConsumerOptions, handler: StreamHandler<Payload>): void {
    const open = this.#open(stream);
    const name = `Stream:${stream.name}/${options.group}`;
    const group = open.groupInput(options.group);
    const consumer = new Consumer(this.redis.state, group, consumerSettings(options), handler, name);
    open.declare(options.group);
    this.workers.add(name, (stopping) => consumer.run(stopping));
    this.redis.beforeClose(async () => consumer.close());
  }

  /** How far each group has come. */
  async status(stream: Stream<unknown>): Promise<StreamStatus> {
    const [incarnation, [epoch, settledUpTo, rows, unhandled]] = await Promise.all([
      this.redis.state.incarnation(),
      this.redis.state.runNow(status, this.#open(stream).input),
    ]);
    const groups = rows.map(([name, lag, pending]) => ({ name, lag, pending }));
    groups.sort((a, b) => (a.name < b.name ? -1 : 1));
    const deadIds = [...new Set(unhandled.map((member) => member.split(' ')[0]!))];
    return { epoch: `${incarnation}:${epoch}`, groups, settledUpTo, deadIds };
  }

  /** The messages that a group gave up on, oldest first. */
  async deadLetters<Payload>(
    stream: Stream<Payload>,
    group: string,
    page: DeadLetterPage = {},
  ): Promise<DeadLetter<Payload>[]> {
    return listDeadLetters(this.redis.state, this.#open(stream).groupInput(group), page);
  }

  /** Gives a group its dead letters again, all or those with `ids`, with fresh attempts. Resolves to how many. */
  async replayDeadLetters(stream: Stream<unknown>, group: string, ids?: readonly string[]): Promise<number> {
    return replayDeadLetters(this.redis.state, this.#open(stream).groupInput(group), ids);
  }

  /** Gives a group every retained message again, from `fromId` on. `'0'` is the oldest. */
  async replay(stream: Stream<unknown>, group: string, fromId: string): Promise<void> {
    const input = { ...this.#open(stream).groupInput(group), fromId: requireStreamId(fromId) };
    if (await this.redis.state.runNow(rewind, input)) return;
    throw new HotshelfError(
      'INVALID_OPTION',
      `The stream ${stream.name} has no group ${group}. StreamService.status lists its groups.`,
    );
  }

  /** Removes a group with its pending messages and dead letters. Resolves to whether it existed. */
  async dropGroup(stream: Stream<unknown>, group: string): Promise<boolean> {
    return this.#open(stream).dropGroup(group);
  }

  #open(stream: Stream<unknown>): OpenStream {
    const known = this.#streams.get(stream.name);
    if (known) return known;
    const open = new OpenStream(this.redis.state, this.redis.keyspace('stream'), stream);
    this.#streams.set(stream.name, open);
    this.redis.beforeClose(async () => open.close());
    return open;
  }
}
