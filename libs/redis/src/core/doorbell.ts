import { BlockingReader } from '../core/blocking-reader.js';
import type { RedisConnection } from '../core/connection.js';
import { Deferred } from '../core/deferred.js';

const BLOCK_MS = 2000;
const POLL_MS = 100;

/**
 * What an idle consumer sleeps on. It watches the stream with `XREAD`, which takes nothing, so its connection
 * can be cut at any moment without costing a message an attempt.
 */
export class Doorbell {
  readonly #reader: BlockingReader;
  #sleeper: Deferred<void> | undefined;
  #hasRung = false;
  #isWatching = false;

  constructor(
    redis: RedisConnection,
    private readonly stream: string,
  ) {
    this.#reader = new BlockingReader(redis, stream);
  }

  readonly ring = (): void => {
    this.#hasRung = true;
    this.#sleeper?.resolve();
  };

  /** Rings when the stream has an entry after `id`. */
  watch(id: string): void {
    if (this.#isWatching) return;
    this.#isWatching = true;
    const end = (): void => {
      this.#isWatching = false;
      this.ring();
    };
    this.#reader
      .read(BLOCK_MS, (client) => client.xread('COUNT', 1, 'BLOCK', BLOCK_MS, 'STREAMS', this.stream, id))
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
