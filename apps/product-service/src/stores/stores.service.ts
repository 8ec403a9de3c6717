import { ifRedisIsDown, Indexes, type MirroredIndex, Problem } from '@hotshelf/platform';
import { Injectable } from '@nestjs/common';
import { storeChanged } from './store-events.js';
import { StoreMap } from './store-map.service.js';
import { type StoreRow, StoreRows } from './store-rows.service.js';
import type { NearbyQuery, NearbyStore, Store } from './stores.schemas.js';

/** Pickup stores: found in Redis, or in Postgres while Redis is down or its map is being built. */
@Injectable()
export class StoresService {
  private readonly index: MirroredIndex;

  constructor(
    indexes: Indexes,
    private readonly rows: StoreRows,
    private readonly map: StoreMap,
  ) {
    this.index = indexes.define({
      name: 'stores',
      follows: storeChanged,
      changed: ({ id }) => rows.find(id),
      scan: () => rows.scan(),
      count: () => rows.count(),
      write: (copy, changed) => map.write(copy, changed),
      clear: (copy) => map.clear(copy),
      size: (copy) => map.size(copy),
    });
  }

  async nearby(query: NearbyQuery): Promise<NearbyStore[]> {
    return (await this.index.read((copy) => this.map.nearest(copy, query))) ?? this.rows.nearest(query);
  }

  async put(store: Store): Promise<Store> {
    await this.showAtOnce(await this.rows.put(store));
    return store;
  }

  async delete(id: string): Promise<void> {
    const deleted = await this.rows.delete(id);
    if (deleted.length === 0) throw new Problem(404, 'store_not_found', `There is no store "${id}".`);
    await this.showAtOnce(deleted);
  }

  /** So that the next request sees the change. If this fails, the change's event brings it. */
  private async showAtOnce(changed: StoreRow[]): Promise<void> {
    const copies = await this.index.copies().catch(ifRedisIsDown([]));
    for (const copy of copies) await this.map.write(copy, changed).catch(ifRedisIsDown(undefined));
  }
}
