import type { Comparison } from '../harness/comparison.js';
import type { Shop } from '../shop/shop.js';

/** One library service, measured directly, over REST, against Postgres and against the textbook recipe. */
export interface Scenario {
  /** Loads what the contenders need beyond the shop's catalog. Runs once, before any timing. */
  prepare(shop: Shop): Promise<void>;
  /** Name the contenders "Hotshelf", "Postgres", "Textbook recipe" and "Over REST", with `against: 'Postgres'`. */
  comparisons: Comparison[];
  /** What it keeps in Redis: the keys' pattern after the namespace, and how many items those hold. */
  footprint(shop: Shop): { name: string; pattern: string; items: number };
}
