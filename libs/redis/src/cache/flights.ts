import { HotshelfError } from '../core/errors.js';
import type { Invalidation, Lookup } from './cache.types.js';
import type { Entry } from './entry.js';
import { coversTags } from './names.js';

/** Nobody else waits for a load that has run this long. */
export const STUCK_LOAD_MS = 30_000;

interface Flight {
  tags: readonly string[];
  /** Undefined while it waits for the flight before it. */
  startedAt: number | undefined;
  result: Promise<Entry>;
  /** The result as others see it, which fails if the load is stuck. */
  shared?: Promise<Entry>;
}

interface Source {
  fetch(lookup: Lookup): Promise<Entry>;
  /** Receives an entry that no invalidation overtook while it was fetched. */
  keep(lookup: Lookup, entry: Entry): void;
  /** Whether this process would have heard of every invalidation that has returned. */
  isInformed(): boolean;
}

/** The fetches running in this process, one per key, shared by the reads that may safely join them. */
export class Flights {
  readonly #flights = new Map<string, Flight>();

  constructor(private readonly source: Source) {}

  share(lookup: Lookup, mayTakeOver = true): Promise<Entry> {
    const running = this.#flights.get(lookup.key);
    if (!running || !coversTags(running.tags, lookup.tags)) return this.#launch(lookup);

    lookup.onWait?.();
    const shared = (running.shared ??= this.#withDeadline(lookup.key, running));
    // The running load may have begun before an invalidation that went unheard. The next one cannot have.
    if (running.startedAt !== undefined && !this.source.isInformed()) return this.#launch(lookup, shared);
    // Another caller's failure need not be ours. A second one is, or a queue of callers would each try.
    return mayTakeOver ? shared.catch(() => this.share(lookup, false)) : shared;
  }

  /** These flights still answer those who joined them, but take nobody else and leave nothing behind. */
  drop({ keys, tags, everything }: Invalidation): void {
    if (everything) this.#flights.clear();
    for (const key of keys) this.#flights.delete(key);
    if (tags.length === 0) return;
    const dropped = new Set(tags);
    for (const [key, flight] of this.#flights) {
      if (flight.tags.some((tag) => dropped.has(tag))) this.#flights.delete(key);
    }
  }

  #withDeadline(key: string, flight: Flight): Promise<Entry> {
    return new Promise((resolve, reject) => {
      const giveUp = (): void => {
        if (this.#flights.get(key) === flight) this.#flights.delete(key);
        reject(
          new HotshelfError(
            'CACHE_LOAD_STUCK',
            `The loader of ${JSON.stringify(key)} has not returned in ${STUCK_LOAD_MS} ms.`,
          ),
        );
      };
      const ageMs = flight.startedAt === undefined ? -STUCK_LOAD_MS : performance.now() - flight.startedAt;
      const timer = setTimeout(giveUp, Math.max(0, STUCK_LOAD_MS - ageMs)).unref();
      void flight.result.then(resolve, reject).then(() => clearTimeout(timer));
    });
  }

  #launch(lookup: Lookup, previous?: Promise<Entry>): Promise<Entry> {
    const flight = { tags: lookup.tags, startedAt: undefined } as Flight;
    this.#flights.set(lookup.key, flight);
    return (flight.result = this.#fly(flight, lookup, previous));
  }

  async #fly(flight: Flight, lookup: Lookup, previous: Promise<Entry> | undefined): Promise<Entry> {
    if (previous) await previous.catch(() => {});
    flight.startedAt = performance.now();
    try {
      const entry = await this.source.fetch(lookup);
      if (this.#flights.get(lookup.key) === flight) this.source.keep(lookup, entry);
      return entry;
    } finally {
      if (this.#flights.get(lookup.key) === flight) this.#flights.delete(lookup.key);
    }
  }
}
