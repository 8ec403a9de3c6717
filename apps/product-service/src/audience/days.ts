/** A UTC day, counted from 1970. */
export type Day = number;

const DAY_MS = 86_400_000;

export function today(): Day {
  return Math.floor(Date.now() / DAY_MS);
}

export function dayOf(date: string): Day {
  return Date.parse(date) / DAY_MS;
}

export function startMs(day: Day): number {
  return day * DAY_MS;
}

/** As `2027-01-31`. */
export function dateOf(day: Day): string {
  return new Date(startMs(day)).toISOString().slice(0, 10);
}

/** Both ends included. */
export function daysBetween(first: Day, last: Day): Day[] {
  return Array.from({ length: last - first + 1 }, (_, index) => first + index);
}
