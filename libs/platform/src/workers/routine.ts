import { OutageLog } from '@hotshelf/redis';
import { logFailure } from '../outages/outage-logs.js';

/** Repeats a step through any failure: at once while it resolves to true (more to do), and otherwise after a rest. */
export class Routine {
  private isWanted = false;
  private endRest?: () => void;

  constructor(
    readonly name: string,
    private readonly step: (stopping: AbortSignal) => Promise<boolean | void>,
    private readonly restMs = 1000,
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
    const timer = setTimeout(this.wake, this.restMs);
    await new Promise<void>((resolve) => (this.endRest = resolve));
    clearTimeout(timer);
  }
}
