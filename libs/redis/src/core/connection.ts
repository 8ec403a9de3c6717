import calculateSlot from 'cluster-key-slot';
import { EventEmitter, once } from 'node:events';
import type { Redis } from 'ioredis';
import type { RedisAddress } from './address.js';
import { Batcher, pickOwn } from './batcher.js';
import { AT_MOST_ONCE, Breaker } from './breaker.js';
import { createRedisClient, dedicatedClient, type RedisClient } from './client.js';
import { HotshelfError } from './errors.js';
import type { Script, ScriptInput, Signature } from './script.js';

type Values = (string | null)[];
type ScriptCommands = Record<string, (args: unknown[]) => Promise<unknown[]>>;

/** Nothing leaves for a Cluster before the tick ends, so a smaller batch would only ask for shared keys more often. */
const CLUSTER_READS = 256;

/** One Redis, behind a deadline and a circuit breaker. The scripts and reads of one turn share a round trip. */
export class RedisConnection extends EventEmitter<{ up: []; down: [] }> {
  readonly #client: RedisClient;
  readonly #breaker: Breaker;
  readonly #scripts = new Map<object, Batcher<unknown, unknown[]>>();
  readonly #reads: Batcher<readonly string[], Values[]>;

  constructor(role: string, address: RedisAddress, timeoutMs: number) {
    super();
    this.setMaxListeners(0);
    this.#client = createRedisClient(address, AT_MOST_ONCE);
    this.#breaker = new Breaker(role, this.#client, timeoutMs, (state) => this.emit(state));
    this.#reads = new Batcher((keys) => this.#mget(keys), this.#client.isCluster ? CLUSTER_READS : undefined);
  }

  get isUp(): boolean {
    return this.#breaker.state === 'up';
  }

  /** Set, with the fix as its text, while the `state` Redis may evict keys. */
  get evictionRisk(): string | undefined {
    return this.#breaker.check.evictionRisk;
  }

  /** Resolves once the first attempt to connect has ended, either way, unless it met a server that can never work. */
  async firstAttempt(): Promise<void> {
    if (this.#breaker.state === 'connecting') await Promise.race([once(this, 'up'), once(this, 'down')]);
    const { defect } = this.#breaker.check;
    if (defect) throw new HotshelfError('INVALID_OPTION', defect);
  }

  /** Runs plain ioredis commands: `call((redis) => redis.pfadd(key, visitor))`. */
  call<T>(command: (client: RedisClient) => Promise<T>): Promise<T> {
    return this.#breaker.call(command);
  }

  /** Runs a command on every master: one, unless this is a Cluster. */
  callMasters<T>(command: (master: Redis) => Promise<T>): Promise<T[]> {
    return this.call(() => this.#breaker.masters.call(command));
  }

  async ping(): Promise<void> {
    await this.callMasters((master) => master.ping());
  }

  /** Runs a script, in one round trip with the other calls to it in this turn. */
  run<S extends Signature, Reply>(script: Script<S, Reply>, input: ScriptInput<S>): Promise<Reply> {
    const batcher = this.#scripts.get(script) ?? this.#define(script);
    return batcher.add(this.slotOf(script.firstKey(input)), input, this.#pickReply) as Promise<Reply>;
  }

  /** Runs a script at once, for a caller that has gathered a batch of its own or needs it ahead of a `call`. */
  async runNow<S extends Signature, Reply>(script: Script<S, Reply>, input: ScriptInput<S>): Promise<Reply> {
    if (!this.#scripts.has(script)) this.#define(script);
    return this.#pickReply(await this.#evaluate(script, [input]), 0) as Reply;
  }

  /** Reads strings, in one round trip with the other reads of this turn. */
  get(keys: readonly string[]): Promise<Values> {
    return this.#reads.add(0, keys, pickOwn);
  }

  /** Keeps the `get` calls that `reads` makes synchronously in one batch. */
  getTogether<T>(reads: () => T): T {
    return this.#reads.together(reads);
  }

  /** Deletes keys of any slots, freeing their memory in the background. */
  async unlink(keys: readonly string[]): Promise<void> {
    const bySlot = new Map<number, string[]>();
    for (const key of keys) {
      const slot = this.slotOf(key);
      if (!bySlot.get(slot)?.push(key)) bySlot.set(slot, [key]);
    }
    await this.call((client) => Promise.all([...bySlot.values()].map((group) => client.unlink(group))));
  }

  /** Changes with a restart or a failover, after which Redis may have gone back in time. */
  async incarnation(): Promise<string> {
    const { check, outage } = this.#breaker;
    if (!this.isUp) throw outage;
    if (check.incarnation) return check.incarnation;
    throw new HotshelfError(
      'REDIS_UNAVAILABLE',
      'Redis refuses INFO, so a restart that brings old values back would go unseen. Give its user +info.',
    );
  }

  /** Keys with the same result may be used by one script. Always 0 outside a Cluster. */
  slotOf(key: string): number {
    return this.#client.isCluster ? calculateSlot(key) : 0;
  }

  /** A connection of the caller's own, for subscriptions and blocking reads of `key`. The caller closes it. */
  dedicated(key: string): Redis {
    return dedicatedClient(this.#client, key);
  }

  /** Sends what is waiting, lets it be answered within the deadline, and disconnects. */
  async close(): Promise<void> {
    for (const batcher of [this.#reads, ...this.#scripts.values()]) batcher.flush();
    await this.ping().catch(() => {});
    this.#breaker.stop();
    this.#client.disconnect();
  }

  #define<S extends Signature>(script: Script<S, unknown>): Batcher<unknown, unknown[]> {
    this.#client.defineCommand(script.name, { lua: script.source });
    const batcher = new Batcher<unknown, unknown[]>((inputs) =>
      this.#evaluate(script, inputs as ScriptInput<S>[]),
    );
    this.#scripts.set(script, batcher);
    return batcher;
  }

  #evaluate<S extends Signature>(script: Script<S, unknown>, inputs: ScriptInput<S>[]): Promise<unknown[]> {
    if (script.options.needsNoEviction && this.evictionRisk) {
      return Promise.reject(new HotshelfError('REDIS_UNAVAILABLE', this.evictionRisk));
    }
    return this.call((client) => (client as unknown as ScriptCommands)[script.name]!(script.encode(inputs)));
  }

  /** Asks once for a key that several requests want. */
  async #mget(requests: (readonly string[])[]): Promise<Values[]> {
    const indexes = new Map<string, number>();
    const wanted = requests.map((keys) =>
      keys.map((key) => indexes.get(key) ?? indexes.set(key, indexes.size).size - 1),
    );
    const keys = [...indexes.keys()];
    // One key at a time on a Cluster, where a half-moved slot would refuse several and so fail the whole batch.
    const replies = await this.call((client) =>
      client.isCluster
        ? Promise.all(keys.map((key) => client.mget(key))).then((all) => all.map(([value]) => value))
        : client.mget(keys),
    );
    return wanted.map((request) => request.map((index) => replies[index] ?? null));
  }

  readonly #pickReply = (replies: unknown[], index: number): unknown => {
    const reply = replies[index];
    if (reply instanceof Error) throw this.#breaker.explainReply(reply);
    return reply;
  };
}
