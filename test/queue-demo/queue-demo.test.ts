import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, test } from 'vitest';

const demo = (orders: string) =>
  promisify(execFile)(process.execPath, ['dist/apps/queue-demo/src/main.js', orders]);

test('the demo shows the plain list losing work, and what each queue can do', async () => {
  const { stdout } = await demo('200');
  const [header, , ...rows] = stdout.match(/^\|.*/gm)!.map((line) => line.slice(2, -1).trim().split(/ +\| /));
  const rate = expect.stringMatching(/^[1-9][\d,]*$/);
  const [early, onTime] = [expect.stringMatching(/^no /), expect.stringMatching(/^yes /)];
  expect([header, ...rows]).toEqual([
    ['Queue', 'Jobs/s', 'Lost', 'Repeated', 'Dead-lettered', 'Second consumer', 'Replay', 'Delayed job'],
    ['Plain list', rate, '6', '0', '0', 'no (0 to both)', 'no (0 again)', early],
    ['Reliable list', rate, '0', '5', '1', 'no (0 to both)', 'no (0 again)', early],
    ['Streams', rate, '0', '5', '1', 'yes (100 to both)', 'yes (100 again)', early],
    ['BullMQ', rate, '0', '5', '1', 'no (0 to both)', 'yes (100 again)', onTime],
  ]);
});

test('the demo refuses a workload that is not a number of orders', async () => {
  await expect(demo('many')).rejects.toThrow(/whole number from 1 to \d+, not "many"/);
});
