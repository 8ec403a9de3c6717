import type { Duration } from '../core/duration.js';

export interface ListQueueOptions {
  /** How often a job is tried, counting the tries that its worker did not survive. Default: 3. */
  maxAttempts?: number;
  /** The first wait after a handler throws, during which the job keeps its place. It then doubles. Default: `'1s'`. */
  backoff?: Duration;
  /** How long a worker may be silent before its jobs go to others. Default: `'30s'`. */
  deadAfter?: Duration;
  /** How many dead jobs are kept. The oldest go first. Default: 10,000. */
  maxDeadJobs?: number;
}

/** A queue's name, rules and payload type, shared by those who push to it and those who consume it. */
export interface ListQueue<Payload> {
  readonly name: string;
  readonly maxAttempts: number;
  readonly backoffMs: number;
  readonly deadAfterMs: number;
  readonly maxDeadJobs: number;
  /** Never set: it carries the type. */
  readonly payload?: Payload;
}

/** A job is acknowledged when its handler returns, and retried when it throws. `attempt` counts from 1. */
export type JobHandler<Payload> = (payload: Payload, job: { id: string; attempt: number }) => unknown;

export interface DeadJob<Payload> {
  id: string;
  payload: Payload;
  attempts: number;
  /** Why the last attempt failed. */
  error: string;
}

export interface JobCounts {
  waiting: number;
  active: number;
  dead: number;
}
