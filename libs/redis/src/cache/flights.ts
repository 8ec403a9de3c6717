import { setTimeout as sleep } from 'node:timers/promises';
import type { Invalidation, Lookup } from './cache.types.js';
import type { Entry } from './entry.js';
import { coversTags } from './names.js';

/** The longest that a read waits its turn behind somebody else's load. */
export const MAX_WAIT_MS = 10_000;

interface Flight {
  tags: readonly string[];
  /** Undefined while it waits for the flight before it. */
  startedAt: number | undefined;
  result: Promise<Entry>;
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
  readonly #source: Source;

  constructor(source: Source) {
    this.#source = source;
  }

  share(lookup: Lookup, mayTakeOver = true): Promise<Entry> {
    const running = this.#flights.get(lookup.key);
    if (!running || !coversTags(running.tags, lookup.tags)) return this.#launch(lookup);

    lookup.onWait?.();
    // The running load may have begun before an invalidation that went unheard. The next one cannot have.
    if (running.startedAt !== undefined && !this.#source.isInformed()) return this.#launch(lookup, running);
    // Another caller's failure need not be ours. A second one is, or a queue of callers would each try.
    return mayTakeOver ? running.result.catch(() => this.share(lookup, false)) : running.result;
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

  dropStuck(stuckAfterMs: number): void {
    const now = performance.now();
    for (const [key, { startedAt = now }] of this.#flights) {
      if (now - startedAt > stuckAfterMs) this.#flights.delete(key);
    }
  }

  #launch(lookup: Lookup, previous?: Flight): Promise<Entry> {
    const flight = { tags: lookup.tags, startedAt: undefined } as Flight;
    this.#flights.set(lookup.key, flight);
    return (flight.result = this.#fly(flight, lookup, previous));
  }

  async #fly(flight: Flight, lookup: Lookup, previous: Flight | undefined): Promise<Entry> {
    if (previous)
      await Promise.race([previous.result.catch(() => {}), sleep(MAX_WAIT_MS, 0, { ref: false })]);
    flight.startedAt = performance.now();
    try {
      const entry = await this.#source.fetch(lookup);
      if (this.#flights.get(lookup.key) === flight) this.#source.keep(lookup, entry);
      return entry;
    } finally {
      if (this.#flights.get(lookup.key) === flight) this.#flights.delete(lookup.key);
    }
  }
}
