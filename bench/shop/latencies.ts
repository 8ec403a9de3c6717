import { setTimeout as sleep } from 'node:timers/promises';

type Send = () => Promise<unknown>;

/** The milliseconds that each request took, when every caller sends its next as soon as it has an answer. */
export async function flatOut(send: Send, callers: number, goesOn: () => boolean): Promise<number[]> {
  const latenciesMs: number[] = [];
  async function call(): Promise<void> {
    while (goesOn()) {
      const sentAt = performance.now();
      await send();
      latenciesMs.push(performance.now() - sentAt);
    }
  }
  await Promise.all(Array.from({ length: callers }, call));
  return latenciesMs;
}

/** The same at a fixed rate. Each is timed from when it was due, so a stall counts against all that it holds up. */
export async function atRate(send: Send, perSecond: number, goesOn: () => boolean): Promise<number[]> {
  const answers: Promise<number>[] = [];
  const startedAt = performance.now();
  while (goesOn()) {
    const dueAt = startedAt + (answers.length * 1000) / perSecond;
    if (dueAt > performance.now()) await sleep(1);
    else answers.push(send().then(() => performance.now() - dueAt));
  }
  return Promise.all(answers);
}

export function forSeconds(seconds: number): () => boolean {
  const endsAt = performance.now() + seconds * 1000;
  return () => performance.now() < endsAt;
}
