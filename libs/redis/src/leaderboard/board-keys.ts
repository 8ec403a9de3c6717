import type { Keyspace } from '../core/keys.js';
import type { PeriodOptions } from './leaderboard.types.js';
import { keptPeriodNumber } from './periods.js';

/** Where one period of a board is kept. */
export interface Shelf {
  contents: string;
  scores: string;
  versions: string;
  period: number;
}

const SHELVES = ['all-0', 'month-0', 'month-1', 'week-0', 'week-1'];

/** The keys of a board, which share a Cluster slot. */
export class BoardKeys {
  readonly #contents: string;

  constructor(keyspace: Keyspace, board: string) {
    this.#contents = keyspace.grouped(board);
  }

  /** Undefined when the period has expired. */
  shelf({ period = 'all', at }: PeriodOptions): Shelf | undefined {
    const number = keptPeriodNumber(period, at);
    if (number === undefined) return undefined;
    return { contents: this.#contents, ...this.#keysOf(`${period}-${number % 2}`), period: number };
  }

  /** The keys of some shelves, or of all, as the scripts take them. */
  lists(shelves = SHELVES.map((name) => this.#keysOf(name))): {
    contents: string;
    scoreKeys: string[];
    versionKeys: string[];
  } {
    return {
      contents: this.#contents,
      scoreKeys: shelves.map(({ scores }) => scores),
      versionKeys: shelves.map(({ versions }) => versions),
    };
  }

  #keysOf(shelf: string): Pick<Shelf, 'scores' | 'versions'> {
    return { scores: `${this.#contents}|${shelf}`, versions: `${this.#contents}|${shelf}|versions` };
  }
}
