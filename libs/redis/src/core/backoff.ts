const MAX_BACKOFF_MS = 300_000;

/**
 * The wait after a failed attempt. It doubles up to five minutes, and is stretched by up to a quarter, so that
 * what failed together does not return together.
 */
export function backoffMs(firstMs: number, attempt: number): number {
  const doubled = Math.min(firstMs * 2 ** (attempt - 1), Math.max(firstMs, MAX_BACKOFF_MS));
  return Math.round(doubled * (1 + Math.random() / 4));
}
