import type { Duration } from '../core/duration.js';

export interface StreamOptions {
  /** How long a message stays for replay. One that a group still needs stays longer. Default: `'1h'`. */
  retention?: Duration | undefined;
  /** How long a group survives when no running process declares it. Default: `'3d'`. */
  dropGroupsAfter?: Duration | undefined;
}

/** A stream of JSON payloads of one type. Make it with `defineStream`. */
export interface Stream<Payload> {
  readonly name: string;
  readonly retentionMs: number;
  readonly dropGroupsAfterMs: number;
  /** Carries the type, and is never set. */
  readonly payload?: Payload;
}

export interface ConsumerOptions {
  /** Each group gets every message. The consumers of one group share them out. */
  group: string;
  /** How many messages this consumer handles at once. Default: 16. */
  concurrency?: number | undefined;
  /** How often a message is tried before it becomes a dead letter. Default: 10. */
  maxAttempts?: number | undefined;
  /** The wait before the second attempt. It then doubles, up to five minutes. Default: `'1s'`. */
  backoff?: Duration | undefined;
  /** How long a consumer may be silent before others take its messages. Default: `'30s'`. */
  claimAfter?: Duration | undefined;
}

export interface Delivery {
  /** What `publish` returned. It is the same in every attempt and replay. */
  id: string;
  /** Counts from 1. */
  attempt: number;
}

/** Returning acknowledges the message, and throwing asks for another attempt. */
export type StreamHandler<Payload> = (payload: Payload, delivery: Delivery) => unknown;

export interface GroupStatus {
  name: string;
  /** Messages not yet delivered. Until a replay has caught up, it may be an upper bound. */
  lag: number;
  /** Messages being handled, or waiting for another attempt. */
  pending: number;
}

export interface StreamStatus {
  /** Changes whenever messages may have been lost: the stream was created anew, or Redis restarted or failed over. */
  epoch: string;
  groups: GroupStatus[];
  /** Every group has acknowledged or dead-lettered every message up to and including this id. */
  settledUpTo: string;
  /** The messages that some group gave up on and has not handled since, in no order. */
  deadIds: string[];
}

export interface DeadLetter<Payload> {
  /** The letter's own id, for paging and for `replayDeadLetters`. */
  id: string;
  messageId: string;
  payload: Payload;
  attempts: number;
  /** Why the last attempt failed. */
  error: string;
  failedAt: Date;
}

export interface DeadLetterPage {
  /** The id of the previous page's last letter. */
  after?: string | undefined;
  /** Default: 100. */
  limit?: number | undefined;
}
