import { parseArgs } from 'node:util';
import { isInOwnProject } from '../invocation.js';
import { launch } from '../launcher/launch.js';
import type { Command } from './command.js';

const OPTIONS = {
  'no-sample': { type: 'boolean', default: false },
  watch: { type: 'boolean', default: false },
} as const;
const PARENT_CHECK_MS = 250;

export const startCommand: Command = {
  name: 'start',
  usage: `
  start                   Run the service, with a local Postgres and Redis unless
                          DATABASE_URL and REDIS_URL name others
    --no-sample           Leave a new database empty, for a catalog of your own
    --watch               Rebuild and restart when the source changes`,

  async run(args) {
    const { watch, 'no-sample': skipSample } = parseArgs({ args, options: OPTIONS }).values;
    if (watch && !isInOwnProject()) {
      throw new Error(
        '--watch rebuilds the source, and this folder does not have it. Leave it out, or run "npm run start:dev" where the source is.',
      );
    }
    const stopping = new AbortController();
    for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => stopping.abort());
    // A closed terminal must not cut the shutdown short.
    for (const stream of [process.stdout, process.stderr]) stream.on('error', () => stopping.abort());
    // npx passes a signal only to the shell that it put in between, which dies without passing it on.
    if (process.env.npm_command === 'exec') onOrphaned(() => stopping.abort());

    const stopSteps: (() => unknown)[] = [];
    try {
      await launch({ watch, skipSample, signal: stopping.signal, onStop: (step) => stopSteps.unshift(step) });
    } catch (error) {
      if (!stopping.signal.aborted) throw error;
    } finally {
      for (const step of stopSteps) await step();
    }
  },
};

function onOrphaned(listener: () => void): void {
  const parent = process.ppid;
  setInterval(() => process.ppid !== parent && listener(), PARENT_CHECK_MS).unref();
}
