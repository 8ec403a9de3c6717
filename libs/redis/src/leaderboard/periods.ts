import { HotshelfError } from '../core/errors.js';
import { type Period, PERIODS } from './leaderboard.types.js';

const DAY_MS = 86_400_000;
const WEEK_MS = 7 * DAY_MS;
const FIRST_MONDAY_MS = Date.UTC(1970, 0, 5);

/** Consecutive months, or weeks, have consecutive numbers. All time is 0. */
function periodNumber(period: Period, at: Date): number {
  if (period === 'all') return 0;
  if (period === 'month') return (at.getUTCFullYear() - 1970) * 12 + at.getUTCMonth();
  if (period === 'week') return Math.floor((at.getTime() - FIRST_MONDAY_MS) / WEEK_MS);
  throw new HotshelfError(
    'INVALID_OPTION',
    `period must be one of ${PERIODS.join(', ')}, not ${JSON.stringify(period)}.`,
  );
}

/** When the month or week that holds `at` began. All time begins in 1970. */
export function periodStart(period: Period, at: Date): Date {
  const number = periodNumber(period, at);
  return new Date(period === 'week' ? FIRST_MONDAY_MS + number * WEEK_MS : Date.UTC(1970, number));
}

/** The period's number, or undefined once it has expired: only this one and the last are kept. */
export function keptPeriodNumber(period: Period, at: Date | undefined): number | undefined {
  const now = new Date();
  // Points dated further ahead would push out a period that is still running.
  if (at && !(at.getTime() <= now.getTime() + DAY_MS)) {
    throw new HotshelfError('INVALID_OPTION', `at must be a date at most a day ahead, not ${String(at)}.`);
  }
  const number = periodNumber(period, at ?? now);
  return number >= periodNumber(period, now) - 1 ? number : undefined;
}
