import { HotshelfError } from '../core/errors.js';

const MAX_PAYLOAD_BYTES = 1024 * 1024;

/** The entry of a job's first attempt. The id makes it unique, so removing it never removes an equal job. */
export function toEntry(id: string, payload: unknown): string {
  const json = JSON.stringify(payload) as string | undefined;
  if (json === undefined || Buffer.byteLength(json) > MAX_PAYLOAD_BYTES) {
    throw new HotshelfError(
      'INVALID_OPTION',
      "A job's payload must be a JSON value of at most 1 MiB. Store larger data elsewhere and push its id.",
    );
  }
  return `${id} 1 ${json}`;
}

export function fromEntry<Payload>(entry: string): { id: string; attempt: number; payload: Payload } {
  const idEnd = entry.indexOf(' ');
  const attemptEnd = entry.indexOf(' ', idEnd + 1);
  return {
    id: entry.slice(entry.startsWith('!') ? 1 : 0, idEnd),
    attempt: Number(entry.slice(idEnd + 1, attemptEnd)),
    payload: JSON.parse(entry.slice(attemptEnd + 1)) as Payload,
  };
}
