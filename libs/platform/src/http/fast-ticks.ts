import { executionAsyncResource } from 'node:async_hooks';

const kept = new Set<object>();

/**
 * Keeps one of `process.nextTick`'s queue entries alive. Without one, a few garbage collections in a quiet spell
 * make V8 forget their shape, and every later tick costs several times as much. Node spends several on a request.
 */
export function keepTicksFast(): void {
  if (kept.size === 0) process.nextTick(() => kept.add(executionAsyncResource()));
}
