import { errorLog } from '../logging/error-log.js';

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
    const logError = errorLog(this.name);
    stopping.addEventListener('abort', this.wake, { once: true });
    while (!stopping.aborted) {
      this.isWanted = false;
      const hasMore = await this.step(stopping).catch(logError);
      if (!hasMore && !this.isWanted) await this.rest();
    }
  };

  private async rest(): Promise<void> {
    const timer = setTimeout(this.wake, REST_MS);
    await new Promise<void>((resolve) => (this.endRest = resolve));
    clearTimeout(timer);
  }
}
