import type { RedisOptions } from 'ioredis';
import { connectFailure, type RedisClient } from './client.js';
import { Deadlines } from './deadlines.js';
import { HotshelfError } from './errors.js';
import { Masters } from './masters.js';
import { OutageLog } from './outage-log.js';
import { replicasReadBy } from './replicas.js';
import { reportOf, ServerCheck } from './server-check.js';

const HEARTBEAT_MS = 200;
const BEATS_PER_CHECK = 25;
const CONNECT_TIMEOUT_MS = 2000;
const RECONNECT_DELAY_MS = 100;

/** For the client behind a breaker. A failed command is never sent again: an increment must not count twice. */
export const AT_MOST_ONCE = {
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
 * Whether one Redis may be called. The first missed deadline or lost connection opens the breaker, and calls then
 * fail at once until the servers have answered a heartbeat and passed their check.
 */
export class Breaker {
  state: 'connecting' | 'up' | 'down' | 'stopped' = 'connecting';
  /** What calls reject with unless it is up. */
  outage = new HotshelfError('REDIS_UNAVAILABLE', 'Redis is not connected yet.');
  readonly masters: Masters;
  readonly check: ServerCheck;
  readonly #log: OutageLog;
  readonly #deadlines: Deadlines;
  readonly #heartbeat: NodeJS.Timeout;
  #beats = 0;
  #failures = 0;

  constructor(
    role: string,
    private readonly client: RedisClient,
    timeoutMs: number,
    private readonly onChange: (state: 'up' | 'down') => void,
  ) {
    this.#log = new OutageLog(`Redis:${role}`, '1s');
    // A moment's outage makes everyone check what they trust.
    this.masters = new Masters(client, (cause) => this.#open(cause));
    this.check = new ServerCheck(role, client.isCluster);
    client.on('ready', () => this.#beat());
    client.on('error', (error: Error) => this.#open(connectFailure(error)));
    client.on('close', () => this.#open(new Error('the connection closed')));
    // A handshake whose packets are dropped would otherwise wait for ever.
    client.on('connect', () => this.#limitHandshake());
    this.#deadlines = new Deadlines(timeoutMs, () => this.#abandon(new Error(`no reply in ${timeoutMs} ms`)));
    this.#heartbeat = setInterval(() => this.#beat(), HEARTBEAT_MS).unref();
  }

  /** Runs a command under the deadline. */
  call<T>(command: (client: RedisClient) => Promise<T>): Promise<T> {
    if (this.state !== 'up') return Promise.reject(this.outage);
    this.masters.gatherWrites();
    return this.#deadlines.watch(command(this.client), this.#explain);
  }

  /** The error to throw for one that Redis replied with. */
  explainReply(cause: Error): Error {
    if (WRONG_SERVER.test(cause.message)) {
      this.#abandon(cause);
      return this.outage;
    }
    const isPassing = CANNOT_WRITE.test(cause.message) || SLOT_MOVING.test(cause.message);
    const code = isPassing ? 'REDIS_UNAVAILABLE' : 'REDIS_REFUSED';
    return new HotshelfError(code, `Redis refused a command: ${cause.message}`);
  }

  stop(): void {
    this.state = 'stopped';
    this.outage = new HotshelfError('REDIS_UNAVAILABLE', 'The Redis connection was closed at shutdown.');
    clearInterval(this.#heartbeat);
    this.#deadlines.rejectAll(this.outage);
    this.#deadlines.stop();
  }

  readonly #explain = (error: unknown): Error => {
    const cause = error as Error;
    if (cause.name === 'ReplyError' || SLOT_MOVING.test(cause.message)) return this.explainReply(cause);
    this.#open(cause);
    return this.outage;
  };

  /** An idle process must learn of an outage too, or it would go on trusting what it holds in memory. */
  #beat(): void {
    if (this.client.status !== 'ready') return;
    const failures = this.#failures;
    const isCheckDue = this.state !== 'up' || ++this.#beats % BEATS_PER_CHECK === 0;
    const answers = Promise.all([
      isCheckDue ? this.masters.call(reportOf) : undefined,
      this.masters.call((master) => master.ping()),
      ...replicasReadBy(this.client).map((replica) => replica.ping()),
    ]);
    this.#deadlines.watch(answers, this.#explain).then(
      // A beat that left before the latest failure may speak of servers that have been replaced since.
      ([reports]) => reports && failures === this.#failures && this.#judge(reports),
      (error: Error) => this.#open(error),
    );
  }

  #judge(reports: string[]): void {
    const { incarnation } = this.check;
    this.check.read(reports);
    if (this.check.defect) return this.#open(new Error(this.check.defect));
    // A proxy can change servers and keep the connection.
    if (this.state === 'up' && this.check.incarnation !== incarnation) {
      this.#open(new Error('its run_id changed'));
    }
    this.#shut();
  }

  #limitHandshake(): void {
    const timer = setTimeout(() => {
      if (this.client.status === 'connect') this.#abandon(new Error('the handshake got no reply'));
    }, CONNECT_TIMEOUT_MS).unref();
    this.client.once('close', () => clearTimeout(timer));
  }

  /** Dropping the socket frees the commands queued on it, and makes Sentinel look for the master again. */
  #abandon(cause: Error): void {
    this.#open(cause);
    this.#deadlines.rejectAll(this.outage);
    if (this.state !== 'stopped') this.client.disconnect(true);
  }

  #open(cause: Error): void {
    this.#failures++;
    if (this.state === 'down' || this.state === 'stopped') return;
    const reason = cause.message.replace(/\.$/, '') || (cause as NodeJS.ErrnoException).code;
    this.state = 'down';
    this.outage = new HotshelfError('REDIS_UNAVAILABLE', `Redis is unavailable: ${reason}.`);
    this.#log.failed(this.outage);
    this.onChange('down');
  }

  #shut(): void {
    if (this.state === 'up' || this.state === 'stopped') return;
    this.#log.worked();
    this.state = 'up';
    this.onChange('up');
  }
}
