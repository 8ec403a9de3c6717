import { OutageLog } from '@hotshelf/redis';
import { logFailure } from '../logging/outages.js';

const REST_MS = 1000;

/** Repeats a step through any failure: at once while it says there is more to do, and otherwise every second. */
export class Routine {
  private isWanted = false;
  private endRest?: () => void;

  constructor(
    readonly name: string,
    private readonly step: (stopping: AbortSignal) => Promise<boolean>,
  ) {}

  /** A step that is under way may have looked already, so another follows it. */
  readonly wake = (): void => {
    this.isWanted = true;
    this.endRest?.();
  };

  readonly run = async (stopping: AbortSignal): Promise<void> => {
    const log = new OutageLog(this.name);
    stopping.addEventListener('abort', this.wake, { once: true });
    while (!stopping.aborted) {
      this.isWanted = false;
      try {
        const hasMore = await this.step(stopping);
        log.worked();
        if (hasMore) continue;
      } catch (error) {
        logFailure(error, log);
      }
      if (!this.isWanted) await this.rest();
    }
  };

  private async rest(): Promise<void> {
    const timer = setTimeout(this.wake, REST_MS);
    await new Promise<void>((resolve) => (this.endRest = resolve));
    clearTimeout(timer);
  }
}
