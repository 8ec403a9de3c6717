import type { RedisConnection } from '../core/connection.js';
import { toMs } from '../core/duration.js';
import { requireId, requireInteger } from '../core/errors.js';
import type { Keyspace } from '../core/keys.js';
import { addView, copyViews, readItems, readViews, removeViews } from './recently-viewed.lua.js';
import type { ViewHistoriesOptions } from './recently-viewed.types.js';

const MAX_ITEMS = 200;

/** One history for each viewer. Every method rejects while Redis is down. */
export class ViewHistories {
  readonly #name: string;
  readonly #bounds: { maxItems: number; idleMs: number };

  constructor(
    private readonly redis: RedisConnection,
    private readonly keys: Keyspace,
    { name, maxItems = 20, idle = '30d' }: ViewHistoriesOptions,
  ) {
    this.#name = name;
    this.#bounds = { maxItems: requireInteger('maxItems', maxItems, 1, MAX_ITEMS), idleMs: toMs(idle) };
  }

  /** Puts the item first. `isFirst` says that the viewer had no history until now. */
  async record(viewer: string, item: string): Promise<{ isFirst: boolean }> {
    const view = { history: this.#key(viewer), item: requireId('item', item), ...this.#bounds };
    return { isFirst: (await this.redis.run(addView, view)) === 1 };
  }

  /** Newest first. */
  async list(viewer: string): Promise<string[]> {
    const { maxItems } = this.#bounds;
    return JSON.parse(await this.redis.run(readItems, { history: this.#key(viewer), maxItems })) as string[];
  }

  async clear(viewer: string): Promise<void> {
    await this.redis.unlink([this.#key(viewer)]);
  }

  /**
   * Moves one viewer's history into another's, interleaved by time. The two may be in different Cluster slots,
   * so it copies and then removes: a merge that fails half-way has lost nothing, and can be repeated.
   */
  async merge({ from, into }: { from: string; into: string }): Promise<void> {
    if (from === into) return;
    const views = await this.redis.run(readViews, { history: this.#key(from) });
    if (views.length === 0) return;
    await this.redis.run(copyViews, { history: this.#key(into), views, ...this.#bounds });
    await this.redis.run(removeViews, { history: this.#key(from), views });
  }

  #key(viewer: string): string {
    return this.keys.key(this.#name, viewer);
  }
}
