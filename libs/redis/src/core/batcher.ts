import { Deferred } from './deferred.js';

interface Batch<Item, Result> {
  items: Item[];
  result: Deferred<Result>;
}

/** Sending at this size, before the turn ends, lets Redis work on one batch while Node builds the next. */
const EARLY_SEND_SIZE = 16;
const MAX_SIZE = 1000;

/**
 * Gathers the calls of one event-loop turn into one round trip. It waits with `setImmediate`, because
 * `nextTick` runs after each HTTP request and would gather nothing.
 */
export class Batcher<Item, Result> {
  readonly #open = new Map<number, Batch<Item, Result>>();
  readonly #send: (items: Item[]) => Promise<Result>;
  #sendAtSize: number;
  #scheduled = false;

  constructor(send: (items: Item[]) => Promise<Result>, sendAtSize = EARLY_SEND_SIZE) {
    this.#send = send;
    this.#sendAtSize = sendAtSize;
  }

  /** Adds an item to the batch of its Cluster slot. `pick` takes this item's share of the batch's result. */
  add<Share>(slot: number, item: Item, pick: (result: Result, index: number) => Share): Promise<Share> {
    const batch = this.#open.get(slot) ?? this.#start(slot);
    const index = batch.items.push(item) - 1;
    if (batch.items.length >= this.#sendAtSize) this.#close(slot, batch);
    return batch.result.promise.then((result) => pick(result, index));
  }

  /** Keeps what `calls` adds synchronously in one batch. */
  together<T>(calls: () => T): T {
    const previous = this.#sendAtSize;
    this.#sendAtSize = MAX_SIZE;
    try {
      return calls();
    } finally {
      this.#sendAtSize = previous;
    }
  }

  readonly flush = (): void => {
    this.#scheduled = false;
    for (const [slot, batch] of this.#open) this.#close(slot, batch);
  };

  #start(slot: number): Batch<Item, Result> {
    const batch = { items: [], result: new Deferred<Result>() };
    this.#open.set(slot, batch);
    if (!this.#scheduled) setImmediate(this.flush);
    this.#scheduled = true;
    return batch;
  }

  #close(slot: number, { items, result }: Batch<Item, Result>): void {
    this.#open.delete(slot);
    this.#send(items).then(result.resolve, result.reject);
  }
}

/** The `pick` for a batch that is answered with one result per item, in order. */
export function pickOwn<Share>(results: Share[], index: number): Share {
  return results[index]!;
}
