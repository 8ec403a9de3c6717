import { HotshelfError } from './errors.js';

const UNIT_MS = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
const MAX_MS = 3650 * UNIT_MS.d;

/** A length of time with its unit: `'250ms'`, `'30s'`, `'5m'`, `'1.5h'`, `'7d'`. */
export type Duration = `${number}${keyof typeof UNIT_MS}`;

// Hot paths pass the same few literals on every call.
const parsed = new Map<Duration, number>();
const MAX_REMEMBERED = 1000;

/** Whole milliseconds, from 1 ms to ten years. */
export function toMs(duration: Duration): number {
  return parsed.get(duration) ?? parse(duration);
}

/** The milliseconds of an option that must lie from `min` to `max`. */
export function requireDuration(option: string, duration: Duration, min: Duration, max?: Duration): number {
  const ms = toMs(duration);
  if (ms >= toMs(min) && (!max || ms <= toMs(max))) return ms;
  const range = max ? `from ${min} to ${max}` : `${min} or more`;
  throw new HotshelfError('INVALID_OPTION', `${option} must be ${range}, not ${duration}.`);
}

function parse(duration: Duration): number {
  const [, amount, unit] = /^(\d*\.?\d+)(ms|s|m|h|d)$/.exec(duration) ?? [];
  const ms = Math.round(Number(amount) * UNIT_MS[unit as keyof typeof UNIT_MS]);
  if (!(ms >= 1 && ms <= MAX_MS)) {
    throw new HotshelfError(
      'INVALID_OPTION',
      `${JSON.stringify(duration)} is not a duration from 1ms to 3650d. Write it like '250ms', '30s', '5m', '1h' or '7d'.`,
    );
  }
  if (parsed.size < MAX_REMEMBERED) parsed.set(duration, ms);
  return ms;
}
