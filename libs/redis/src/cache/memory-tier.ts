import { LRUCache } from 'lru-cache';
import type { Invalidation } from './cache.types.js';
import type { CachedValue } from './cached-value.js';
import type { Entry } from './entry.js';

export interface MemoryEntry<Value = CachedValue> extends Entry<Value> {
  tags: readonly string[];
}

/** A value is held as text and as objects, and the objects take about twice the room of the text. */
const BYTES_PER_CHARACTER = 3;
const BYTES_PER_ENTRY = 400;
const BYTES_PER_TAG = 250;

/** This process's copies, bounded in bytes. Whether they may be served is for the read lease to say. */
export class MemoryTier<Value extends { payload: string } = CachedValue> {
  readonly #entries: LRUCache<string, MemoryEntry<Value>>;
  readonly #keysByTag = new Map<string, Set<string>>();

  constructor(private readonly maxBytes: number) {
    this.#entries = new LRUCache({
      maxSize: maxBytes || 1,
      dispose: (entry, key) => this.#untag(key, entry),
    });
  }

  get(key: string): MemoryEntry<Value> | undefined {
    return this.#entries.get(key);
  }

  set(key: string, tags: readonly string[], { value, refreshAt, expiresAt }: Entry<Value>): void {
    let size = BYTES_PER_ENTRY + BYTES_PER_CHARACTER * (key.length + value.payload.length);
    for (const tag of tags) size += BYTES_PER_TAG + BYTES_PER_CHARACTER * tag.length;
    if (size > this.maxBytes) return;
    this.#entries.set(key, { value, refreshAt, expiresAt, tags }, { size });
    for (const tag of tags) {
      if (!this.#keysByTag.get(tag)?.add(key)) this.#keysByTag.set(tag, new Set([key]));
    }
  }

  drop({ keys, tags, everything }: Invalidation): void {
    if (everything) this.#entries.clear();
    for (const key of keys) this.#entries.delete(key);
    for (const tag of tags) for (const key of this.#keysByTag.get(tag) ?? []) this.#entries.delete(key);
  }

  dropExpired(now: number): void {
    const keys: string[] = [];
    this.#entries.forEach((entry, key) => entry.expiresAt <= now && keys.push(key));
    this.drop({ keys, tags: [] });
  }

  #untag(key: string, { tags }: MemoryEntry<Value>): void {
    for (const tag of tags) {
      const keys = this.#keysByTag.get(tag);
      if (keys?.delete(key) && keys.size === 0) this.#keysByTag.delete(tag);
    }
  }
}
