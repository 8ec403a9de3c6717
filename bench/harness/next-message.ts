import type { ChildProcess } from 'node:child_process';
import { once } from 'node:events';

/** Rejects if the child exits first. */
export async function nextMessage<Message = number>(child: ChildProcess): Promise<Message> {
  const exited = new AbortController();
  const abort = (): void => exited.abort(new Error('A contender failed. Its error is above.'));
  child.once('exit', abort);
  const [message] = (await once(child, 'message', { signal: exited.signal })) as [Message];
  child.off('exit', abort);
  return message;
}
