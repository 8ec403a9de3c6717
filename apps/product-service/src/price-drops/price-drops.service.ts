import { ifRedisIsDown, type JsonBody, type Paging } from '@hotshelf/platform';
import { Injectable } from '@nestjs/common';
import { cardsBody } from '../catalog/listing/cards-body.js';
import { newestPage, serialBefore } from '../catalog/listing/cursor.js';
import { type Card, ProductsService } from '../catalog/products/products.service.js';
import { type Drop, DropList } from './drop-list.service.js';

const REFILL_SIZE = 100;

@Injectable()
export class PriceDropsService {
  constructor(
    private readonly list: DropList,
    private readonly products: ProductsService,
  ) {}

  /** Newest first. Empty while Redis is down. */
  async page({ limit, cursor }: Paging): Promise<JsonBody> {
    let before = serialBefore(cursor);
    const shown: (Card & Drop)[] = [];
    for (let count = limit + 1; shown.length <= limit; count = REFILL_SIZE) {
      const drops = await this.list.read(count, before).catch(ifRedisIsDown([]));
      shown.push(...(await this.stillDown(drops)));
      if (drops.length < count) break;
      before = drops.at(-1)!.position;
    }
    const { items, nextCursor } = newestPage(shown, limit, ({ position }) => position);
    return cardsBody(items, nextCursor);
  }

  /** The list follows events, and so may lag. The card knows what a product costs now. */
  private async stillDown(drops: Drop[]): Promise<(Card & Drop)[]> {
    const byId = new Map(drops.map((drop) => [drop.productId, drop]));
    return (await this.products.listedCards([...byId.keys()]))
      .filter((card) => card.minPrice < byId.get(card.id)!.formerPrice)
      .map((card) => withDrop(card, byId.get(card.id)!));
  }
}

/** Adds two members to a serialised card, without parsing it. */
function withDrop(card: Card, drop: Drop): Card & Drop {
  const droppedAt = new Date(drop.position / 1000).toISOString();
  const json = `${card.json.slice(0, -1)},"formerPrice":${drop.formerPrice},"droppedAt":"${droppedAt}"}`;
  return { ...card, ...drop, json, etag: `${card.etag}${drop.position}` };
}
