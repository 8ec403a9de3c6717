import {
  spawn,
  type ChildProcessWithoutNullStreams,
  type SpawnOptionsWithoutStdio,
} from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';

const START_TIMEOUT_MS = 120_000;
const STOP_TIMEOUT_MS = 45_000;
const POLL_MS = 25;
const KEPT_OUTPUT_CHARS = 1_000_000;

// Leaves a watcher in the program's process group, then becomes the program. The watcher reads a pipe that
// only we write to, so it wakes even when we are killed outright, and stops the group.
const TETHER = `
exec 3<&0
( (trap '' INT TERM; read -r _ <&3; kill -s "$0" 0; kill -s CONT 0) >/dev/null 2>&1 & )
exec "$@" 3<&- </dev/null`;

export interface ChildOptions extends Pick<SpawnOptionsWithoutStdio, 'cwd' | 'env' | 'uid' | 'gid'> {
  /** What messages call the program. */
  name: string;
  /** The signal on which the program shuts down cleanly. */
  stopSignal?: 'SIGINT' | 'SIGTERM';
  onOutput?: (text: string) => void;
}

/**
 * A program that never outlives this process. It has a process group of its own, so Ctrl-C reaches only us,
 * and we choose the order in which things stop.
 */
export class Child {
  /** Resolves with the exit code, or null after a fatal signal. */
  readonly exited: Promise<number | null>;
  private readonly process: ChildProcessWithoutNullStreams;
  private readonly name: string;
  private readonly stopSignal: NodeJS.Signals;
  private readonly isOutputShown: boolean;
  private running = true;
  private text = '';

  constructor(command: string[], { name, stopSignal = 'SIGTERM', onOutput, ...options }: ChildOptions) {
    this.name = name;
    this.isOutputShown = onOutput !== undefined;
    this.stopSignal = stopSignal;
    this.process = spawn('/bin/sh', ['-c', TETHER, stopSignal.slice('SIG'.length), ...command], {
      ...options,
      detached: true,
    });
    const keep = (text: string): void => {
      this.text += text;
      if (this.text.length > 2 * KEPT_OUTPUT_CHARS) this.text = this.text.slice(-KEPT_OUTPUT_CHARS);
      onOutput?.(text);
    };
    this.process.stdout.setEncoding('utf8').on('data', keep);
    this.process.stderr.setEncoding('utf8').on('data', keep);
    this.process.on('error', (error) => keep(error.message));
    this.exited = new Promise((resolve) => {
      this.process.once('close', (code) => {
        this.running = false;
        resolve(code);
      });
    });
  }

  /** The latest output, from both streams. */
  get output(): string {
    return this.text;
  }

  /** Waits until `probe` resolves. If the program ends or takes too long, fails with its output. */
  async ready(probe: () => Promise<unknown>): Promise<void> {
    const deadline = performance.now() + START_TIMEOUT_MS;
    let cause: unknown;
    while (this.running && performance.now() < deadline) {
      try {
        await probe();
        return;
      } catch (error) {
        cause = error;
        await sleep(POLL_MS);
      }
    }
    await this.stop();
    const output = this.isOutputShown ? 'is above.' : `was:\n${this.output.slice(-4000)}`;
    throw new Error(`${this.name} did not start. Its output ${output}`, { cause });
  }

  signal(signal: NodeJS.Signals): void {
    this.process.kill(signal);
  }

  /** Asks the program to stop, waking it if frozen, and waits until it has. */
  async stop(): Promise<void> {
    this.signal(this.stopSignal);
    this.signal('SIGCONT');
    const lastResort = setTimeout(() => this.signal('SIGKILL'), STOP_TIMEOUT_MS);
    await this.exited;
    clearTimeout(lastResort);
  }
}
