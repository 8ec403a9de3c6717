import type { Redis } from 'ioredis';
import { BlockingReader } from './blocking-reader.js';
import type { RedisConnection } from './connection.js';
import { Deferred } from './deferred.js';

const BLOCK_MS = 2000;
const POLL_MS = 100;

/**
 * What an idle consumer sleeps on. It watches a key with a blocking command that takes nothing, so its
 * connection can be cut at any moment without costing a message an attempt.
 */
export class Doorbell {
  readonly #reader: BlockingReader;
  #sleeper: Deferred<void> | undefined;
  #hasRung = false;
  #isWatching = false;

  constructor(redis: RedisConnection, key: string) {
    this.#reader = new BlockingReader(redis, key);
  }

  readonly ring = (): void => {
    this.#hasRung = true;
    this.#sleeper?.resolve();
  };

  /** Rings when `command` ends, either way. Does nothing while an earlier one is still blocked. */
  watch(command: (client: Redis, blockMs: number) => Promise<unknown>): void {
    if (this.#isWatching) return;
    this.#isWatching = true;
    const end = (): void => {
      this.#isWatching = false;
      this.ring();
    };
    this.#reader
      .read(BLOCK_MS, (client) => command(client, BLOCK_MS))
      .then(end, () => setTimeout(end, POLL_MS).unref());
  }

  /** Resolves at once if it has rung since the last wait. */
  async wait(maxMs: number): Promise<void> {
    if (!this.#hasRung && maxMs > 0) {
      this.#sleeper = new Deferred();
      const timer = setTimeout(this.ring, maxMs);
      await this.#sleeper.promise;
      clearTimeout(timer);
      this.#sleeper = undefined;
    }
    this.#hasRung = false;
  }

  close(): void {
    this.#reader.close();
    this.ring();
  }
}
