import { inspect } from 'node:util';

const MAX_LENGTH = 1000;

/** What a handler threw, as text that is short enough to keep beside its message or job. */
export function failureReason(thrown: unknown): string {
  return (thrown instanceof Error ? String(thrown) : inspect(thrown)).slice(0, MAX_LENGTH);
}
