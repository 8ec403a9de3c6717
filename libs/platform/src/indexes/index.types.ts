import type { Stream } from '@hotshelf/redis';

/**
 * A Redis structure that mirrors rows of Postgres. There are two copies of it, so that one can be built while
 * the other serves; `copy` is the name to keep one under.
 */
export interface IndexDefinition<Row, Event> {
  /** Also the name of its consumer group. */
  name: string;
  /** The outbox stream that tells of every change. */
  follows: Stream<Event>;
  /** The rows that an event names, as they are now, and removals too. Each has a version that only grows. */
  changed(event: Event): Promise<Row[]>;
  /** Every row, in batches. */
  scan(): AsyncIterable<Row[]>;
  /** How many items Postgres says there should be. */
  count(): Promise<number>;
  /** Must ignore a row older than what the copy holds, or has lately removed. */
  write(copy: string, rows: Row[]): Promise<void>;
  clear(copy: string): Promise<void>;
  /** How many items the copy holds. Undefined if any part of it has gone missing since it was cleared. */
  size(copy: string): Promise<number | undefined>;
}

/** Which copy serves, and which is being built. */
export interface IndexState {
  /** Redis may go back in time with this state intact, so it holds only for the server process that wrote it. */
  incarnation: string;
  /** `build` tells one build of a copy from the next. */
  live?: { copy: string; build: number } | undefined;
  building?: string | undefined;
}
