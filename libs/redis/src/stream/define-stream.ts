import { requireDuration, toMs } from '../core/duration.js';
import { HotshelfError } from '../core/errors.js';
import type { Stream, StreamOptions } from './stream.types.js';

const MAX_PAYLOAD_LENGTH = 4_000_000;

/** Names a stream and its payload's type, for publishers and consumers to share. */
export function defineStream<Payload>(
  name: string,
  { retention = '1h', dropGroupsAfter = '3d' }: StreamOptions = {},
): Stream<Payload> {
  return {
    name: requireName('stream', name),
    retentionMs: toMs(retention),
    // A process vouches for its groups once a second, so a shorter time could drop a group that is in use.
    dropGroupsAfterMs: requireDuration('dropGroupsAfter', dropGroupsAfter, '5s'),
  };
}

/** A payload as its stream stores it. Throws for one that the stream would refuse. */
export function encodePayload<Payload>({ name }: Stream<Payload>, payload: Payload): string {
  const json = JSON.stringify(payload) as string | undefined;
  if (json !== undefined && json.length <= MAX_PAYLOAD_LENGTH) return json;
  throw new HotshelfError(
    'INVALID_OPTION',
    `A payload for the stream ${name} must be JSON of at most ${MAX_PAYLOAD_LENGTH} characters, not ${json?.length ?? typeof payload}.`,
  );
}

export function requireName(kind: 'stream' | 'group', name: string): string {
  if (typeof name === 'string' && /^[\w.:-]{1,100}$/.test(name)) return name;
  throw new HotshelfError(
    'INVALID_OPTION',
    `${JSON.stringify(name)} cannot name a ${kind}. Use 1 to 100 ASCII letters, digits and the signs _ . : -`,
  );
}

export function requireStreamId(id: string): string {
  if (/^\d{1,15}(-\d{1,15})?$/.test(id)) return id;
  throw new HotshelfError(
    'INVALID_OPTION',
    `${JSON.stringify(id)} is not a stream id. Write it like '1700000000000-0', or '0' for the oldest.`,
  );
}
