import type { RedisConnection } from '../core/connection.js';
import { requireInteger } from '../core/errors.js';
import { requireStreamId } from './define-stream.js';
import type { GroupInput } from './open-stream.js';
import { revive } from './stream.lua.js';
import type { DeadLetter, DeadLetterPage } from './stream.types.js';

export async function listDeadLetters<Payload>(
  redis: RedisConnection,
  { dead }: GroupInput,
  { after = '0', limit = 100 }: DeadLetterPage,
): Promise<DeadLetter<Payload>[]> {
  const from = `(${requireStreamId(after)}`;
  const count = requireInteger('limit', limit, 1);
  const entries = await redis.call((client) => client.xrange(dead, from, '+', 'COUNT', count));
  return entries.map(([id, [, json, , messageId, , attempts, , error]]) => ({
    id,
    messageId: messageId!,
    payload: parsedOrText(json!) as Payload,
    attempts: Number(attempts),
    error: error!,
    failedAt: new Date(Number.parseInt(id)),
  }));
}

export async function replayDeadLetters(
  redis: RedisConnection,
  group: GroupInput,
  ids: readonly string[] | undefined,
): Promise<number> {
  const replay = (fromId: string, toId: string): Promise<number> =>
    redis.run(revive, { ...group, fromId, toId });
  if (ids) {
    const counts = await Promise.all(ids.map(requireStreamId).map((id) => replay(id, id)));
    return counts.reduce((sum, count) => sum + count, 0);
  }
  // A fixed end, or letters that fail again would be replayed for ever.
  const [newest] = await redis.call((client) => client.xrevrange(group.dead, '+', '-', 'COUNT', 1));
  if (!newest) return 0;
  let total = 0;
  for (let count; (count = await replay('-', newest[0])) > 0;) total += count;
  return total;
}

/** An entry that another program wrote may be here precisely because it is not JSON. */
function parsedOrText(json: string): unknown {
  try {
    return JSON.parse(json);
  } catch {
    return json;
  }
}
