import { Injectable } from '@nestjs/common';
import type { RedisConnection } from '../core/connection.js';
import { HotshelfError, requireId, requireInteger } from '../core/errors.js';
import type { Keyspace } from '../core/keys.js';
import { RedisService } from '../core/redis.service.js';
import { indexWords, queryWords } from './fold.js';
import { clearIndex, countItems, findMatches, REMOVED, writeItems, writeWeights } from './typeahead.lua.js';
import type { TypeaheadItem, TypeaheadMatches, TypeaheadWeight } from './typeahead.types.js';

const MAX_TEXT_LENGTH = 4000;
const MAX_LIMIT = 100;
const MAX_CANDIDATES = 1000;
const MAX_HEAVIEST = 10_000;
const ITEMS_PER_CALL = 50;

type Part = 'items' | 'byWord' | 'weights' | 'byWeight' | 'sizes' | 'tombstones' | 'olderTombstones';

/** Finds items by the starts of their words, the heaviest first. Each method's first argument names an index. */
@Injectable()
export class TypeaheadService {
  readonly #redis: RedisConnection;
  readonly #keyspace: Keyspace;

  constructor(redis: RedisService) {
    this.#redis = redis.state;
    this.#keyspace = redis.keyspace('typeahead');
  }

  /**
   * The best items in which every word of the query starts a word. Equal weights go by id. Items of weight zero
   * go by the word that matched (the query's rarest, if it has several), and then by id.
   */
  async search(index: string, query: string, { limit = 10 } = {}): Promise<TypeaheadMatches> {
    requireInteger('limit', limit, 1, MAX_LIMIT);
    requireInteger("A query's length", query.length, 0, MAX_TEXT_LENGTH);
    // Sorted, so that the order of typing does not decide between equally rare words.
    const prefixes = queryWords(query).sort();
    if (prefixes.length === 0) return { ids: [], complete: true };
    const { items, byWord, byWeight } = this.#keys(index);
    const input = { items, byWord, byWeight, prefixes, limit, maxCandidates: MAX_CANDIDATES };
    // A batch of searches that each examine all their candidates would hold Redis too long.
    const json = await (prefixes.length === 1
      ? this.#redis.run(findMatches, input)
      : this.#redis.runNow(findMatches, input));
    return JSON.parse(json) as TypeaheadMatches;
  }

  /** Adds, renames and removes items. An older version than the index holds, or lately removed, is ignored. */
  async write(index: string, items: readonly TypeaheadItem[]): Promise<void> {
    for (const { id, version, text } of items) {
      requireId('id', id);
      requireInteger(`The version of "${id}"`, version, 0);
      requireInteger(`The length of the text of "${id}"`, text?.length ?? 0, 0, MAX_TEXT_LENGTH);
    }
    const keys = this.#keys(index);
    await inSteps(items, (some) =>
      this.#redis.runNow(writeItems, {
        ...keys,
        ids: some.map(({ id }) => id),
        versions: some.map(({ version }) => String(version)),
        wordLists: some.map(({ text }) => (text === null ? REMOVED : ['', ...indexWords(text)].join(' '))),
      }),
    );
  }

  /** A weight lasts through renames. One for an item that is not in the index is ignored. */
  async setWeights(index: string, weights: readonly TypeaheadWeight[]): Promise<void> {
    for (const { id, weight } of weights) {
      requireId('id', id);
      if (!(Number.isFinite(weight) && weight >= 0)) {
        throw new HotshelfError(
          'INVALID_OPTION',
          `The weight of "${id}" must be a finite number of 0 or more, not ${weight}.`,
        );
      }
    }
    const keys = this.#keys(index);
    await inSteps(weights, (some) =>
      this.#redis.runNow(writeWeights, {
        ...keys,
        ids: some.map(({ id }) => id),
        newWeights: some.map(({ weight }) => weight),
      }),
    );
  }

  /** The items whose weight is above zero, the heaviest first. */
  async heaviest(index: string, limit: number): Promise<TypeaheadWeight[]> {
    requireInteger('limit', limit, 1, MAX_HEAVIEST);
    const { weights } = this.#keys(index);
    const reply = await this.#redis.call((client) => client.zrevrange(weights, 0, limit - 1, 'WITHSCORES'));
    return Array.from({ length: reply.length / 2 }, (_, rank) => ({
      id: reply[2 * rank]!,
      weight: Number(reply[2 * rank + 1]),
    }));
  }

  /** Empties the index, and lets `size` vouch for it from now on. */
  async clear(index: string): Promise<void> {
    await this.#redis.run(clearIndex, this.#keys(index));
  }

  /** How many items it holds. Undefined if it was never cleared, or has lost a part since. */
  async size(index: string): Promise<number | undefined> {
    return (await this.#redis.run(countItems, this.#keys(index))) ?? undefined;
  }

  #keys(index: string): Record<Part, string> {
    const key = (part: string): string => this.#keyspace.grouped(index, part);
    return {
      items: key('items'),
      byWord: key('by-word'),
      weights: key('weights'),
      byWeight: key('by-weight'),
      sizes: key('sizes'),
      tombstones: key('tombstones'),
      olderTombstones: key('older-tombstones'),
    };
  }
}

/** Only Redis knows what an item costs to change, so each step says how many it took. */
async function inSteps<T>(all: readonly T[], step: (some: T[]) => Promise<number>): Promise<void> {
  for (let done = 0, size = ITEMS_PER_CALL; done < all.length;) {
    const taken = await step(all.slice(done, done + size));
    done += taken;
    size = Math.min(taken + Math.ceil(taken / 4), ITEMS_PER_CALL);
  }
}
