import type { RedisConnection } from '../core/connection.js';
import type { Keyspace } from '../core/keys.js';
import { uniqueToken } from '../core/token.js';
import { acquire, release, renew } from './lock.lua.js';

/** The share of the ttl that is counted on, because Redis's clock may run faster than ours. */
const TRUSTED_SHARE = 0.98;

/** One would-be owner's requests for a lock, and how long their answers can be trusted. */
export class Claim {
  readonly key: string;
  readonly #lastToken: string;
  readonly #owner = uniqueToken();
  #confirmedAt = -Infinity;

  constructor(
    private readonly redis: RedisConnection,
    keys: Keyspace,
    readonly name: string,
    readonly ttlMs: number,
  ) {
    this.key = keys.grouped(name);
    this.#lastToken = keys.grouped(name, 'token');
  }

  /** Counted from before the last granted request was sent, so it runs out before the key does. */
  get remainingMs(): number {
    return this.#confirmedAt + this.ttlMs * TRUSTED_SHARE - performance.now();
  }

  /** Resolves to the fencing token, or 0 if another owner has the lock. */
  async acquire(): Promise<number> {
    // This rejects at once, so that attempts during an outage leave nothing to undo.
    if (!this.redis.isUp) await this.redis.ping();
    try {
      return await this.#confirm(() =>
        this.redis.run(acquire, { ...this.#input, lastToken: this.#lastToken }),
      );
    } catch (error) {
      // Redis may have granted the lock, and only the reply was lost.
      void this.release();
      throw error;
    }
  }

  async renew(): Promise<boolean> {
    return (await this.#confirm(() => this.redis.run(renew, this.#input))) === 1;
  }

  /** Whether the lock was ours. Undefined if Redis did not say; it is then asked again once it is back. */
  async release(): Promise<boolean | undefined> {
    try {
      return (await this.redis.run(release, this.#input)) === 1;
    } catch {
      if (!this.redis.isUp) this.redis.once('up', () => void this.release());
      return undefined;
    }
  }

  get #input(): { lock: string; owner: string; ttlMs: number } {
    return { lock: this.key, owner: this.#owner, ttlMs: this.ttlMs };
  }

  async #confirm(request: () => Promise<number>): Promise<number> {
    const sentAt = performance.now();
    const reply = await request();
    if (reply > 0) this.#confirmedAt = sentAt;
    return reply;
  }
}
