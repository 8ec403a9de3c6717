import { fork } from 'node:child_process';
import { once } from 'node:events';
import type { Command, Delivery } from './worker.js';

/** The demo's end of a process that runs worker.ts. */
export class WorkerProcess {
  readonly #child = fork(new URL('worker.js', import.meta.url));
  readonly #exited = new AbortController();
  readonly #started: Promise<unknown>;

  constructor() {
    this.#child.once('exit', () =>
      this.#exited.abort(new Error('A worker process ended before it answered.')),
    );
    this.#started = once(this.#child, 'message', { signal: this.#exited.signal });
  }

  async ask(command: Command): Promise<Delivery[]> {
    await this.#started;
    this.#child.send(command);
    const [deliveries] = await once(this.#child, 'message', { signal: this.#exited.signal });
    return deliveries as Delivery[];
  }

  kill(): void {
    this.#child.kill('SIGKILL');
  }
}
