import type { Redis } from 'ioredis';
import type { RedisConnection } from './connection.js';

/** How long after its own timeout a blocking command may still be answered. */
const LATE_REPLY_MS = 2000;

/** A connection for blocking commands on one key, one at a time. It is opened anew after any failure. */
export class BlockingReader {
  #client: Redis | undefined;

  constructor(
    private readonly connection: RedisConnection,
    private readonly key: string,
  ) {}

  /** Runs a command that blocks for `blockMs` at most. A frozen server makes it reject, not hang. */
  async read<T>(blockMs: number, command: (client: Redis) => Promise<T>): Promise<T> {
    const client = (this.#client ??= this.connection.dedicated(this.key));
    const deadline = setTimeout(() => this.close(), blockMs + LATE_REPLY_MS).unref();
    try {
      return await command(client);
    } catch (error) {
      this.close();
      throw error;
    } finally {
      clearTimeout(deadline);
    }
  }

  /** Rejects the read in progress. */
  close(): void {
    this.#client?.disconnect();
    this.#client = undefined;
  }
}
