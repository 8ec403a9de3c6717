import { Indexes, type MirroredIndex, Routine } from '@hotshelf/platform';
import { RedisService, type TypeaheadMatches, TypeaheadService, Workers } from '@hotshelf/redis';
import { Injectable } from '@nestjs/common';
import { type ListedProduct, ListedProducts } from '../catalog/listing/listed-products.service.js';
import { productsChanged } from '../catalog/products/product-events.js';
import { ViewWeights } from './view-weights.service.js';

const REWEIGH_INTERVAL_MS = 3000;

/** The titles and vendors of listed products, weighted by their recent views. */
@Injectable()
export class SuggestIndex {
  private readonly index: MirroredIndex;

  constructor(
    private readonly typeahead: TypeaheadService,
    private readonly products: ListedProducts,
    private readonly weights: ViewWeights,
    indexes: Indexes,
    workers: Workers,
    redis: RedisService,
  ) {
    this.index = indexes.define({
      name: 'suggestions',
      follows: productsChanged,
      changed: (event) => products.changed(event),
      scan: () => this.scanAndWeigh(),
      count: () => products.count(),
      write: (copy, rows) =>
        typeahead.write(
          copy,
          rows.map(({ id, version, listing }) => ({ id, version, text: listing?.text ?? null })),
        ),
      clear: (copy) => typeahead.clear(copy),
      size: (copy) => typeahead.size(copy),
    });

    const step = async (): Promise<void> => {
      if (redis.state.isUp) await this.reweigh();
    };
    const routine = new Routine('Suggestion weights', step, REWEIGH_INTERVAL_MS);
    workers.add(routine.name, routine.run);
  }

  /** Undefined when the index cannot answer. */
  search(q: string, limit: number): Promise<TypeaheadMatches | undefined> {
    return this.index.read((copy) => this.typeahead.search(copy, q, { limit }));
  }

  /** A new copy starts to serve when the scan ends, and must have its weights by then. */
  private async *scanAndWeigh(): AsyncIterable<ListedProduct[]> {
    yield* this.products.scan();
    await this.reweigh();
  }

  private async reweigh(): Promise<void> {
    for (const copy of await this.index.copies()) await this.weights.applyTo(copy);
  }
}
