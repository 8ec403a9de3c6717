import { Module } from '@nestjs/common';
import { RedisService, Workers } from '@hotshelf/redis';
import { Settings } from '../config/settings.js';
import { SideConnection } from '../database/side-connection.js';
import { Routine } from '../workers/routine.js';
import { OutboxRelay } from './outbox-relay.js';
import { OutboxSweeper } from './outbox-sweeper.js';
import { Outbox, OUTBOX_CHANNEL } from './outbox.js';

/** Any process writes to the outbox, and each one with workers relays it. */
@Module({ providers: [Outbox, OutboxRelay, OutboxSweeper], exports: [Outbox] })
export class OutboxModule {
  constructor(
    settings: Settings,
    workers: Workers,
    redis: RedisService,
    relay: OutboxRelay,
    sweeper: OutboxSweeper,
  ) {
    const relaying = new Routine('Outbox relay', () => relay.relayBatch());
    const sweeping = new Routine('Outbox sweeper', () => sweeper.sweepNext());
    // Repeating LISTEN changes nothing, and finds out a connection that died in silence.
    const listener = new SideConnection(settings.databaseUrl, `LISTEN ${OUTBOX_CHANNEL}`, relaying.wake);
    const listening = new Routine('Outbox listener', () => listener.run());
    // Invalidations that a dead writer owed should arrive before the cache is trusted again.
    for (const connection of redis.connections) connection.on('up', relaying.wake);

    workers.add(relaying.name, relaying.run);
    workers.add(sweeping.name, sweeping.run);
    workers.add(listening.name, (stopping) => listening.run(stopping).finally(() => listener.close()));
  }
}
