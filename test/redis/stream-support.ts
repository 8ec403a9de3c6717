import {
  defineStream,
  StreamService,
  type ConsumerOptions,
  type Delivery,
  type RedisModuleOptions,
} from '@hotshelf/redis';
import { expect } from 'vitest';
import { deployment, eventually, startReplica } from './support.js';

export const orders = defineStream<unknown>('orders');

export const upTo = (count: number) => Array.from({ length: count }, (_, index) => index);

/** A replica with shorthands for one stream. */
export async function startStreams(options: RedisModuleOptions = deployment(), stream = orders) {
  const { app, redis } = await startReplica(options);
  const streams = app.get(StreamService);
  return {
    app,
    redis,
    streams,
    key: redis.keyspace('stream').grouped(stream.name),
    publish: (...payloads: unknown[]) =>
      Promise.all(payloads.map((payload) => streams.publish(stream, payload))),
    /** Returns the list of the handler's calls, which grows. */
    consume: (
      given: Partial<ConsumerOptions> = {},
      handler = (_payload: any, _delivery: Delivery): unknown => {},
    ) => {
      const calls: ({ payload: unknown } & Delivery)[] = [];
      streams.consume(stream, { group: 'mail', backoff: '1ms', ...given }, (payload, delivery) => {
        calls.push({ payload, ...delivery });
        return handler(payload, delivery);
      });
      return calls;
    },
    settled: () =>
      eventually(async () => {
        const { groups } = await streams.status(stream);
        expect(groups.filter(({ lag, pending }) => lag + pending > 0)).toEqual([]);
      }),
  };
}

export const payloads = (calls: { payload: unknown }[]) => calls.map(({ payload }) => payload);

export function refuse(): never {
  throw new Error('no such customer');
}

export const sorted = (numbers: unknown[]) => (numbers as number[]).toSorted((a, b) => a - b);
