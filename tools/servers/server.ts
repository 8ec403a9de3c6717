/** A local Postgres or Redis, however it is run. Its URL and data last from one start to the next. */
export interface Server {
  readonly url: string;
  /** Resolves once the server answers. */
  start(): Promise<void>;
  stop(): Promise<void>;
  /** Keeps connections open but answers nothing, until `thaw`. */
  freeze(): Promise<void>;
  thaw(): Promise<void>;
  /** Stops the server and deletes its data. */
  discard(): Promise<void>;
}

export interface ServerOptions {
  /** Where the data lives. It is created if missing. */
  folder: string;
  port: number;
  /** Letters and digits. Only Redis can go without. */
  password?: string;
  /** Trades surviving a power cut for speed. */
  throwAway?: boolean;
}
