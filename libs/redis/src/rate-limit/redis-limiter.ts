import { Batcher, pickOwn } from '../core/batcher.js';
import type { RedisConnection } from '../core/connection.js';
import type { RedisService } from '../core/redis.service.js';
import type { Charge } from './limit.js';
import { decide, LOOK, REPLY_WIDTH, TAKE } from './rate-limit.lua.js';
import type { RateLimitResult } from './rate-limit.types.js';
import { isAllowed, resultOf, type Verdict } from './verdict.js';

interface Request {
  charges: readonly Charge[];
  action: number;
}

interface Answer extends Verdict {
  /** On Redis's clock. */
  atMs: number;
}

/** A decision is so little work that a smaller batch would spend more on its round trip. */
const BATCH_SIZE = 32;

/** The counters in Redis. The charges of one request are all or nothing. */
export class RedisLimiter {
  readonly #redis: RedisConnection;
  readonly #batcher = new Batcher<Request, Answer[]>((requests) => this.#send(requests), BATCH_SIZE);

  constructor(redis: RedisService) {
    this.#redis = redis.state;
    redis.beforeClose(async () => this.#batcher.flush());
  }

  decide(charges: readonly Charge[], isReal: boolean): Promise<Verdict> {
    const slot = this.#redis.slotOf(charges[0]!.key);
    if (charges.length > 1 && charges.some(({ key }) => this.#redis.slotOf(key) !== slot))
      return this.#acrossSlots(charges, isReal);
    return this.#batcher.add(slot, { charges, action: isReal ? TAKE : LOOK }, pickOwn);
  }

  /** No script spans a Cluster's slots, so these are taken one by one and given back after a refusal. */
  async #acrossSlots(charges: readonly Charge[], isReal: boolean): Promise<Verdict> {
    const answers: Answer[] = [];
    for (const charge of charges) {
      answers.push(await this.#ask(charge, isReal && answers.every(isAllowed) ? TAKE : LOOK));
    }
    const taken = isReal ? answers.findIndex((answer) => !isAllowed(answer)) : 0;
    for (let index = 0; index < taken; index++)
      answers[index] = await this.#ask(charges[index]!, answers[index]!.atMs);
    return {
      results: answers.flatMap(({ results }) => results),
      refund: () => answers.forEach(({ refund }) => refund?.()),
    };
  }

  #ask(charge: Charge, action: number): Promise<Answer> {
    return this.#batcher.add(this.#redis.slotOf(charge.key), { charges: [charge], action }, pickOwn);
  }

  async #send(requests: Request[]): Promise<Answer[]> {
    const reply = await this.#redis.runNow(decide, encodeBatch(requests));
    const atMs = reply.at(-1)!;
    let at = -REPLY_WIDTH;
    const nextResult = (): RateLimitResult =>
      resultOf(reply[(at += REPLY_WIDTH)]!, reply[at + 1]!, reply[at + 2]!);
    return requests.map(({ charges }) => ({
      atMs,
      results: charges.map(nextResult),
      refund: this.#refunder(charges, atMs),
    }));
  }

  #refunder(charges: readonly Charge[], atMs: number): (() => void) | undefined {
    if (!charges.some(({ isRefundable }) => isRefundable)) return undefined;
    // A refund that is lost errs on the strict side.
    return () =>
      charges.forEach((charge) => charge.isRefundable && void this.#ask(charge, atMs).catch(() => {}));
  }
}

function encodeBatch(requests: Request[]): { keys: string[]; plan: string } {
  const keys: string[] = [];
  const rules: string[] = [];
  let [runs, count] = ['', 0];
  requests.forEach((request, index) => {
    const { charges, action } = request;
    const next = requests[index + 1];
    for (const { key } of charges) keys.push(key);
    count++;
    if (next && isAlike(request, next)) return;
    runs += `,${count},${action},${charges.length}`;
    for (const { limit } of charges) runs += `,${rules.indexOf(limit.json) + 1 || rules.push(limit.json)}`;
    count = 0;
  });
  return { keys, plan: `[${rules.length},${rules.join()}${runs}]` };
}

function isAlike(one: Request, other: Request): boolean {
  return (
    one.action === other.action &&
    one.charges.length === other.charges.length &&
    one.charges.every(({ limit }, index) => limit.json === other.charges[index]!.limit.json)
  );
}
