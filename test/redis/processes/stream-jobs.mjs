import { appendFileSync } from 'node:fs';
import { defineStream } from '../../../dist/libs/redis/src/index.js';

/** Notes each attempt in a file, and without `finishAfterMs` never finishes it. The payload `poison` kills the process. */
export async function consume(service, { file, finishAfterMs, ...options }) {
  service('StreamService').consume(defineStream('orders'), options, async (payload, { attempt }) => {
    appendFileSync(file, `${payload}:${attempt}\n`);
    if (payload === 'poison') setImmediate(() => process.kill(process.pid, 'SIGKILL'));
    await new Promise((resolve) => finishAfterMs && setTimeout(resolve, finishAfterMs));
  });
}
