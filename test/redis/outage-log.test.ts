import { Logger } from '@nestjs/common';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { OutageLog } from '@hotshelf/redis';

let lines: string[];

beforeEach(() => {
  lines = [];
  vi.useFakeTimers();
  for (const level of ['log', 'warn'] as const) {
    vi.spyOn(Logger.prototype, level).mockImplementation((message) => void lines.push(message));
  }
});
afterEach(() => void vi.useRealTimers().restoreAllMocks());

test('what comes and goes is one outage, which silence alone does not end', () => {
  const log = new OutageLog('Mail');
  for (let second = 0; second < 10; second++) {
    log.worked();
    vi.advanceTimersByTime(1000);
    log.failed(new Error(`failure ${second}`));
  }
  vi.advanceTimersByTime(60_000);
  expect(lines).toEqual(['failure 0']);
  log.worked();
  vi.advanceTimersByTime(5000);
  expect(lines).toEqual(['failure 0', 'Recovered after 69000 ms.']);
});

test('an error that many see is told by one, and again in its next outage', () => {
  const [first, second] = [new OutageLog('First'), new OutageLog('Second')];
  const error = new Error('busy');
  for (let outage = 0; outage < 2; outage++) {
    first.stumbled(error);
    second.stumbled(error);
    vi.advanceTimersByTime(5000);
  }
  expect(lines).toEqual(['busy', 'Recovered after 0 ms.', 'busy', 'Recovered after 0 ms.']);
});
