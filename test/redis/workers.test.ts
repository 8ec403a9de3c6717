import { Workers } from '@hotshelf/redis';
import { Injectable } from '@nestjs/common';
import { once } from 'node:events';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, it } from 'vitest';
import { deployment, startReplica } from './support.js';

@Injectable()
class Diary {
  lines: string[] = [];

  constructor(workers: Workers) {
    workers.add('diary', async (stopping) => {
      this.lines.push('started');
      await once(stopping, 'abort');
      await nextTurn();
      this.lines.push('finished');
    });
  }

  async onApplicationBootstrap() {
    await nextTurn();
    this.lines.push('bootstrapped');
  }
}

it.each([
  [true, ['bootstrapped', 'started', 'finished']],
  [false, ['bootstrapped']],
])(
  'with workers: %s, work runs between the end of bootstrap and the end of shutdown',
  async (workers, lines) => {
    const { app } = await startReplica(deployment({ workers }), { providers: [Diary] });
    await app.close();
    expect(app.get(Diary).lines).toEqual(lines);
  },
);

it('shutdown does not wait past its deadline', async () => {
  const { app } = await startReplica(deployment({ shutdownGrace: '10ms' }));
  app.get(Workers).add('stuck', () => new Promise(() => {}));
  await nextTurn();
  await expect(app.close()).resolves.toBeUndefined();
});
