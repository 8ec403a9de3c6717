interface Call {
  lastTick: number;
  reject: (reason: unknown) => void;
}

const TICKS_PER_DEADLINE = 10;

/**
 * The calls that await Redis, under one timer. Time is counted in the timer's ticks, so a pause of this
 * process (garbage collection, a long synchronous task) is not mistaken for a silent server.
 */
export class Deadlines {
  readonly #calls = new Set<Call>();
  readonly #timer: NodeJS.Timeout;
  #tick = 0;

  constructor(timeoutMs: number, onOverdue: () => void) {
    this.#timer = setInterval(() => {
      const [oldest] = this.#calls;
      if (++this.#tick > (oldest?.lastTick ?? Infinity)) onOverdue();
    }, timeoutMs / TICKS_PER_DEADLINE).unref();
  }

  watch<T>(reply: Promise<T>, explain: (error: unknown) => Error): Promise<T> {
    return new Promise<T>((resolve, reject) => {
      const call = { lastTick: this.#tick + TICKS_PER_DEADLINE, reject };
      this.#calls.add(call);
      reply.then(
        (value) => {
          this.#calls.delete(call);
          resolve(value);
        },
        (error: unknown) => {
          if (this.#calls.delete(call)) reject(explain(error));
        },
      );
    });
  }

  rejectAll(reason: Error): void {
    for (const call of this.#calls) call.reject(reason);
    this.#calls.clear();
  }

  stop(): void {
    clearInterval(this.#timer);
  }
}
