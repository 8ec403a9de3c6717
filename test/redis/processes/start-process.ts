import type { RedisModuleOptions } from '@hotshelf/redis';
import { fork } from 'node:child_process';
import { onTestFinished } from 'vitest';

/** Starts a replica in another process. `run` calls an export of `jobsFile`, which is in this folder. */
export async function startProcess(jobsFile: string, options: RedisModuleOptions) {
  const here = (file: string) => new URL(file, import.meta.url);
  const child = fork(here('replica.mjs'), [here(jobsFile).href, JSON.stringify(options)], { execArgv: [] });
  onTestFinished(() => void child.kill('SIGKILL'));

  const awaiting = new Map<number, (message: any) => void>();
  child.on('message', (message: any) => awaiting.get(message.id)!(message));
  const replyTo = (id: number) =>
    new Promise<any>((resolve, reject) => {
      awaiting.set(id, ({ result, error }) => (error ? reject(new Error(error)) : resolve(result)));
    });
  await replyTo(0);

  return {
    run: (job: string, input?: unknown) => {
      const id = awaiting.size;
      child.send({ id, job, input });
      return replyTo(id);
    },
    signal: (signal: NodeJS.Signals) => void child.kill(signal),
  };
}
