import { Logger } from '@nestjs/common';
import { toMs, type Duration } from './duration.js';

/** An open breaker gives every caller the same error, and only the log that had it first tells of it. */
const tellers = new WeakMap<Error, OutageLog>();

/** Logs when something began to fail and when it recovered, and nothing in between. */
export class OutageLog {
  readonly #logger: Logger;
  readonly #calmMs: number;
  #startedAt: number | undefined;
  #workingSince: number | undefined;
  #calm: NodeJS.Timeout | undefined;

  /** It has recovered once it has worked and then not failed for `calm`, so what comes and goes is one outage. */
  constructor(context: string, calm: Duration = '5s') {
    this.#logger = new Logger(context);
    this.#calmMs = toMs(calm);
  }

  failed(thrown: unknown): void {
    const error = thrown instanceof Error ? thrown : new Error(String(thrown));
    if ((tellers.get(error) ?? this) !== this) return;
    tellers.set(error, this);
    clearTimeout(this.#calm);
    this.#workingSince = undefined;
    if (this.#startedAt !== undefined) return;
    this.#startedAt = performance.now();
    this.#logger.warn(error.message || (error as NodeJS.ErrnoException).code);
  }

  worked(): void {
    if (this.#startedAt === undefined || this.#workingSince !== undefined) return;
    this.#workingSince = performance.now();
    const lastedMs = Math.round(this.#workingSince - this.#startedAt);
    this.#calm = setTimeout(() => {
      this.#startedAt = undefined;
      this.#logger.log(`Recovered after ${lastedMs} ms.`);
    }, this.#calmMs).unref();
  }

  /** For what reports failures and never a success: it has recovered when they stop. */
  readonly stumbled = (thrown: unknown): void => {
    this.failed(thrown);
    this.worked();
  };
}
