export const MAX_ATTEMPTS = 3;
export const RETRY_DELAY_MS = 50;

/** The job: confirm this order to its customer. */
export interface Order {
  number: number;
  email: string;
  total: number;
  isPoison?: boolean;
}

export function order(number: number): Order {
  return { number, email: `customer-${number}@example.com`, total: 1999 + number };
}

export interface QueueSettings {
  redisUrl: string;
  name: string;
  /** How long a worker may be silent before others take its jobs. */
  deadAfterMs: number;
  /** How many finished jobs to keep for a replay, where that is a choice. */
  keepFinished: number;
}

export interface Consumer {
  /** Consumers of different groups each want every order. A queue without groups ignores it. */
  group: string;
  concurrency: number;
}

/** What the demo asks of each queue. One that lacks a feature ignores the request, and the demo sees the result. */
export interface OrderQueue {
  add(orders: Order[], delayMs?: number): Promise<unknown>;
  consume(consumer: Consumer, handle: (order: Order) => Promise<void>): Promise<void>;
  /** Delivers the finished jobs again. */
  replay?(group: string): Promise<unknown>;
  /** The jobs that Redis still means to deliver, or to see acknowledged. */
  unfinished(): Promise<number>;
  deadLettered?(group: string): Promise<number>;
  /** Lets the jobs in hand finish. */
  close(): Promise<unknown>;
}

export type OpenQueue = (settings: QueueSettings) => Promise<OrderQueue>;
