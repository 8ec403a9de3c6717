import type { Logger } from '@nestjs/common';

/** Tells when a repeated step began to fail and when it works again, and nothing in between. */
export class OutageLog {
  #isFailing = false;

  constructor(private readonly logger: Logger) {}

  failed(error: unknown): void {
    if (!this.#isFailing) this.logger.warn(`Paused: ${(error as Error).message}`);
    this.#isFailing = true;
  }

  worked(): void {
    if (this.#isFailing) this.logger.log('Resumed.');
    this.#isFailing = false;
  }
}
