import { spawnSync } from 'node:child_process';
import { expect, it } from 'vitest';

it('right use of the decorators compiles, and wrong use does not', () => {
  const run = spawnSync('npx', ['tsc', '-p', 'test/redis/types'], { encoding: 'utf8' });
  expect(run).toMatchObject({ stdout: '', status: 0 });
});
