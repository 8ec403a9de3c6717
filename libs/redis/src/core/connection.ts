import calculateSlot from 'cluster-key-slot';
import { EventEmitter, once } from 'node:events';
import type { Redis, RedisOptions } from 'ioredis';
import type { RedisAddress } from './address.js';
import { Batcher, pickOwn } from './batcher.js';
import { connectFailure, createRedisClient, dedicatedClient, type RedisClient } from './client.js';
import { Deadlines } from './deadlines.js';
import { HotshelfError } from './errors.js';
import { Masters } from './masters.js';
import { OutageLog } from './outage-log.js';
import { replicasReadBy } from './replicas.js';
import type { Script, ScriptInput, Signature } from './script.js';
import { reportOf, ServerCheck } from './server-check.js';

type Values = (string | null)[];
type ScriptCommands = Record<string, (args: unknown[]) => Promise<unknown[]>>;

const HEARTBEAT_MS = 200;
const BEATS_PER_CHECK = 25;
const CONNECT_TIMEOUT_MS = 2000;
const RECONNECT_DELAY_MS = 100;
/** Nothing leaves for a Cluster before the tick ends, so a smaller batch would only ask for shared keys more often. */
const CLUSTER_READS = 256;
/** A command that fails is never sent again, nor kept for later: an increment must not count twice. */
const AT_MOST_ONCE = {
  maxRetriesPerRequest: 0,
  autoResendUnfulfilledCommands: false,
  autoResubscribe: false,
  enableOfflineQueue: false,
  connectTimeout: CONNECT_TIMEOUT_MS,
  disconnectTimeout: 0,
  retryStrategy: () => RECONNECT_DELAY_MS,
} satisfies RedisOptions;
/** Replies that mean "not this server, not now". */
const WRONG_SERVER = /^(READONLY|LOADING|MASTERDOWN|CLUSTERDOWN|BUSY)\b/;
/** Replies that mean "not this command, not now". */
const CANNOT_WRITE = /^(OOM|MISCONF|NOREPLICAS)\b/;
/** A call whose keys are split between two nodes, or whose slot will not stay put. */
const SLOT_MOVING = /^Too many Cluster redirections.*(TRYAGAIN|ASK|MOVED)|^TRYAGAIN|non local key/;

/**
 * One Redis, behind a deadline and a circuit breaker. The first missed deadline or lost connection opens
 * the breaker, and calls then fail at once until a heartbeat is answered.
 */
export class RedisConnection extends EventEmitter<{ up: []; down: [] }> {
  readonly #client: RedisClient;
  readonly #log: OutageLog;
  readonly #masters: Masters;
  readonly #check: ServerCheck;
  readonly #deadlines: Deadlines;
  readonly #heartbeat: NodeJS.Timeout;
  readonly #scripts = new Map<object, Batcher<unknown, unknown[]>>();
  readonly #reads: Batcher<readonly string[], Values[]>;
  #state: 'connecting' | 'up' | 'down' | 'closed' = 'connecting';
  #incarnation: Promise<string> | undefined;
  #beats = 0;
  #outage = new HotshelfError('REDIS_UNAVAILABLE', 'Redis is not connected yet.');

  constructor(role: string, address: RedisAddress, timeoutMs: number) {
    super();
    this.setMaxListeners(0);
    this.#log = new OutageLog(`Redis:${role}`, '1s');
    this.#client = createRedisClient(address, AT_MOST_ONCE);
    this.#reads = new Batcher((keys) => this.#mget(keys), this.#client.isCluster ? CLUSTER_READS : undefined);
    // A moment's outage makes everyone check what they trust.
    this.#masters = new Masters(this.#client, (cause) => this.#open(cause));
    this.#check = new ServerCheck(role, this.#client.isCluster);
    this.#client.on('ready', () => this.#beat());
    this.#client.on('error', (error: Error) => this.#open(connectFailure(error)));
    this.#client.on('close', () => this.#open(new Error('the connection closed')));
    // A handshake whose packets are dropped would otherwise wait for ever.
    this.#client.on('connect', () => this.#limitHandshake());
    this.#deadlines = new Deadlines(timeoutMs, () => this.#abandon(new Error(`no reply in ${timeoutMs} ms`)));
    this.#heartbeat = setInterval(() => this.#beat(), HEARTBEAT_MS).unref();
  }

  get isUp(): boolean {
    return this.#state === 'up';
  }

  /** Set, with the fix as its text, while the `state` Redis may evict keys. */
  get evictionRisk(): string | undefined {
    return this.#check.evictionRisk;
  }

  /** Resolves once the first attempt to connect has ended, either way, unless it met a server that can never work. */
  async firstAttempt(): Promise<void> {
    if (this.#state === 'connecting') await Promise.race([once(this, 'up'), once(this, 'down')]);
    if (this.#check.defect) throw new HotshelfError('INVALID_OPTION', this.#check.defect);
  }

  /** Runs plain ioredis commands: `call((redis) => redis.pfadd(key, visitor))`. */
  call<T>(command: (client: RedisClient) => Promise<T>): Promise<T> {
    if (this.#state !== 'up') return Promise.reject(this.#outage);
    this.#masters.gatherWrites();
    return this.#deadlines.watch(command(this.#client), this.#explain);
  }

  /** Runs a command on every master: one, unless this is a Cluster. */
  callMasters<T>(command: (master: Redis) => Promise<T>): Promise<T[]> {
    return this.call(() => this.#masters.call(command));
  }

  async ping(): Promise<void> {
    await this.callMasters((master) => master.ping());
  }

  /** Runs a script, in one round trip with the other calls to it in this turn. */
  run<S extends Signature, Reply>(script: Script<S, Reply>, input: ScriptInput<S>): Promise<Reply> {
    const batcher = this.#scripts.get(script) ?? this.#define(script);
    return batcher.add(this.slotOf(script.firstKey(input)), input, this.#pickReply) as Promise<Reply>;
  }

  /** Runs a script at once, for a caller that has gathered a batch of its own. */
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
  incarnation(): Promise<string> {
    this.#incarnation ??= this.callMasters((master) => master.info('server')).then(
      (reports) =>
        reports
          .map((report) => /^run_id:(\w+)/m.exec(report)?.[1] ?? '')
          .sort()
          .join(),
      (error: unknown) => {
        this.#incarnation = undefined;
        throw error;
      },
    );
    return this.#incarnation;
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
    this.#state = 'closed';
    this.#outage = new HotshelfError('REDIS_UNAVAILABLE', 'The Redis connection was closed at shutdown.');
    clearInterval(this.#heartbeat);
    this.#deadlines.rejectAll(this.#outage);
    this.#deadlines.stop();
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
    if (reply instanceof Error) throw this.#explainReply(reply);
    return reply;
  };

  readonly #explain = (error: unknown): Error => {
    const cause = error as Error;
    if (cause.name === 'ReplyError' || SLOT_MOVING.test(cause.message)) return this.#explainReply(cause);
    this.#open(cause);
    return this.#outage;
  };

  #explainReply(cause: Error): Error {
    if (WRONG_SERVER.test(cause.message)) {
      this.#abandon(cause);
      return this.#outage;
    }
    const isPassing = CANNOT_WRITE.test(cause.message) || SLOT_MOVING.test(cause.message);
    const code = isPassing ? 'REDIS_UNAVAILABLE' : 'REDIS_REFUSED';
    return new HotshelfError(code, `Redis refused a command: ${cause.message}`);
  }

  /** An idle process must learn of an outage too, or it would go on trusting what it holds in memory. */
  #beat(): void {
    if (this.#client.status !== 'ready') return;
    const isCheckDue = !this.isUp || ++this.#beats % BEATS_PER_CHECK === 0;
    const answers = Promise.all([
      isCheckDue ? this.#masters.call(reportOf) : undefined,
      this.#masters.call((master) => master.ping()),
      ...replicasReadBy(this.#client).map((replica) => replica.ping()),
    ]);
    this.#deadlines.watch(answers, this.#explain).then(
      ([reports]) => {
        if (reports) this.#check.read(reports);
        if (this.#check.defect) this.#open(new Error(this.#check.defect));
        // A beat that left before the outage began says nothing about its end.
        else if (reports) this.#shut();
      },
      (error: Error) => this.#open(error),
    );
  }

  #limitHandshake(): void {
    const timer = setTimeout(() => {
      if (this.#client.status === 'connect') this.#abandon(new Error('the handshake got no reply'));
    }, CONNECT_TIMEOUT_MS).unref();
    this.#client.once('close', () => clearTimeout(timer));
  }

  /** Dropping the socket frees the commands queued on it, and makes Sentinel look for the master again. */
  #abandon(cause: Error): void {
    this.#open(cause);
    this.#deadlines.rejectAll(this.#outage);
    if (this.#state !== 'closed') this.#client.disconnect(true);
  }

  #open(cause: Error): void {
    if (this.#state === 'down' || this.#state === 'closed') return;
    const reason = cause.message.replace(/\.$/, '') || (cause as NodeJS.ErrnoException).code;
    this.#state = 'down';
    this.#incarnation = undefined;
    this.#outage = new HotshelfError('REDIS_UNAVAILABLE', `Redis is unavailable: ${reason}.`);
    this.#log.failed(this.#outage);
    this.emit('down');
  }

  #shut(): void {
    if (this.#state === 'up' || this.#state === 'closed') return;
    this.#log.worked();
    this.#state = 'up';
    this.emit('up');
  }
}
