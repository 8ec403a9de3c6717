/** A library, set up and ready to be timed. */
export interface Subject {
  /** One operation. `index` counts up from 0 across all callers and rounds. */
  operate(index: number): Promise<unknown>;
  /** Throws unless the operations so far did what the comparison says they do. */
  verify(operations: number): void | Promise<void>;
}

export type Contender = (redisUrl: string) => Promise<Subject>;

/** One workload. Contenders whose names start with "Hotshelf" are compared with the fastest of the rest. */
export interface Comparison {
  title: string;
  callers: number;
  /** The ratio to reach. */
  target: number;
  /** The one contender to compare with, where the others are only there to be seen. */
  against?: string;
  contenders: Record<string, Contender>;
}

export interface Server {
  url: string;
  discard(): Promise<unknown>;
}

/** What each part of the benchmark exports. */
export interface Suite {
  comparisons?: Comparison[];
  /** Starts what the part runs on. Default: one Redis. */
  startServer?(): Promise<Server>;
  /** Loads what the chosen comparisons share. Resolves to what undoes it. */
  setUp?(redisUrl: string, chosen: Comparison[]): Promise<() => Promise<void>>;
  /** Prints what is observed rather than timed. */
  observe?(redisUrl: string): Promise<void>;
}
