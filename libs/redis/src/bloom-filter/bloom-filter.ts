import { hash } from 'node:crypto';
import type { RedisConnection } from '../core/connection.js';
import { HotshelfError, isRedisUnavailable, requireInteger } from '../core/errors.js';
import { uniqueToken } from '../core/token.js';
import { HEADER_BITS, markComplete, setBits, testBits } from './bloom-filter.lua.js';
import type { BloomFilterOptions } from './bloom-filter.types.js';

const MAX_BITS = 2 ** 30;
const ITEMS_PER_CALL = 200;

/** Knows what does not exist. It says "maybe" whenever it is missing, partly built or unreachable. */
export class BloomFilter {
  readonly #bits: number;
  readonly #hashes: number;

  constructor(
    private readonly redis: RedisConnection,
    private readonly key: string,
    { capacity, errorRate = 0.01 }: BloomFilterOptions,
  ) {
    this.#bits = Math.ceil((-requireInteger('capacity', capacity, 1) * Math.log(errorRate)) / Math.LN2 ** 2);
    this.#hashes = Math.ceil(-Math.log2(errorRate));
    if (!(this.#bits > 0 && this.#bits <= MAX_BITS)) {
      throw new HotshelfError(
        'INVALID_OPTION',
        `A Bloom filter needs an errorRate between 0 and 1 and must fit in 128 MiB; ${capacity} items at ${errorRate} do not.`,
      );
    }
  }

  /** False only when the item was certainly never added. */
  async mightContain(item: string): Promise<boolean> {
    return (await this.#test(this.#offsets(item))) !== 'absent';
  }

  /** False until `build` has finished, and again after Redis lost the filter or restarted. */
  async isComplete(): Promise<boolean> {
    return (await this.#test([])) === 'set';
  }

  /**
   * Adds items and then runs `commit`, the write that creates them, so that no reader is told "no" about
   * something that exists. If Redis is down this throws, and `commit` does not run.
   */
  async add<T>(items: readonly string[], commit: () => PromiseLike<T>): Promise<T> {
    const generation = await this.#set(items);
    const result = await commit();
    // A filter lost meanwhile may have been built again from a database that did not have these rows yet.
    await this.#set([])
      .then((current) => (current === generation ? current : this.#set(items)))
      .catch(() => {});
    return result;
  }

  /** Adds every item that exists, then lets the filter say "no". False if Redis lost it along the way. */
  async build(everyItem: () => AsyncIterable<readonly string[]>): Promise<boolean> {
    const generation = await this.#set([]);
    for await (const items of everyItem()) await this.#set(items);
    return (await this.redis.run(markComplete, { filter: this.key, generation })) === 1;
  }

  /** Resolves to the generation that took the first of the items. */
  async #set(items: readonly string[]): Promise<string> {
    const input = { filter: this.key, fingerprint: await this.#fingerprint(), fresh: uniqueToken() };
    const offsets = items.slice(0, ITEMS_PER_CALL).flatMap((item) => this.#offsets(item));
    const generation = await this.redis.run(setBits, { ...input, offsets });
    for (let start = ITEMS_PER_CALL; start < items.length; start += ITEMS_PER_CALL) {
      await this.#set(items.slice(start, start + ITEMS_PER_CALL));
    }
    return generation;
  }

  async #test(offsets: string[]): Promise<typeof testBits.reply> {
    try {
      return await this.redis.run(testBits, {
        filter: this.key,
        fingerprint: await this.#fingerprint(),
        offsets,
      });
    } catch (error) {
      if (isRedisUnavailable(error)) return 'incomplete';
      throw error;
    }
  }

  /** A filter of another size is of no use, nor is one on a server that may have gone back in time. */
  async #fingerprint(): Promise<string> {
    return hash('sha1', `${this.#bits} ${this.#hashes} ${await this.redis.incarnation()}`).slice(0, 16);
  }

  #offsets(item: string): string[] {
    const digest = hash('sha256', item, 'buffer');
    const [start, step] = [digest.readUIntBE(0, 5), digest.readUIntBE(5, 5)];
    return Array.from({ length: this.#hashes }, (_, index) =>
      String(HEADER_BITS + ((start + index * step) % this.#bits)),
    );
  }
}
