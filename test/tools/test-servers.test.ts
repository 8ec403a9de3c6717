import { Redis } from 'ioredis';
import { expect, onTestFinished, test } from 'vitest';
import { queryOnce } from '../../tools/servers/postgres.js';
import { createDatabase } from '../support/postgres.js';
import { startProxy } from '../support/proxy.js';
import { startRedis } from '../support/redis.js';

function connect(url: string) {
  const client = new Redis(url, { retryStrategy: () => null });
  onTestFinished(() => client.disconnect());
  return client;
}

test('a local Postgres speaks UTF-8 and refuses a wrong password', async () => {
  const url = new URL(await createDatabase());
  expect(await queryOnce(url.href, `SELECT lower('ÉTÉ') AS word`)).toEqual([{ word: 'été' }]);
  url.password = 'wrong';
  await expect(queryOnce(url.href, 'SELECT 1')).rejects.toThrow('password authentication failed');
});

test('a local Redis keeps its data across a restart, even when stopped while frozen', async () => {
  const redis = await startRedis();
  await connect(redis.url).set('kept', 'yes');
  await redis.freeze();
  await redis.stop();
  await redis.start();
  expect(await connect(redis.url).get('kept')).toBe('yes');
});

test('the test proxy holds, drops and cuts only the chosen connection', async () => {
  const proxy = await startProxy(await startRedis());
  const [chosen, other, lost] = [connect(proxy.url), connect(proxy.url), connect(proxy.url)];

  const hold = proxy.hold(/incr/);
  const counted = chosen.incr('count');
  await hold.hit;
  expect(await other.get('count')).toBeNull();
  hold.release();
  expect(await counted).toBe(1);

  const drop = proxy.drop(/decr/);
  lost.decr('count').catch(() => {});
  await drop.hit;
  drop.release();

  void proxy.cutBeforeReply(/incr/);
  await expect(chosen.incr('count')).rejects.toThrow('Connection is closed');
  expect(await other.get('count')).toBe('2');
});
