import { requireDuration, toMs, type Duration } from '../core/duration.js';
import { HotshelfError, requireInteger } from '../core/errors.js';
import type { MatchPoolOptions } from './match-pool.types.js';

export interface PoolSettings {
  name: string;
  groupSize: number;
  initialWindow: number;
  widenBy: number;
  widenEveryMs: number;
  maxWindow: number;
  ttlMs: number;
  keepEndedMs: number;
  lease: Duration;
  maxTickets: number;
  maxPools: number;
}

export function poolSettings({
  name,
  groupSize = 2,
  window: { initial = 50, widenBy = 25, widenEvery = '5s', max = Math.max(400, initial) } = {},
  ttl = '10m',
  keepEnded = '1h',
  lease = '5s',
  maxTickets = 50_000,
  maxPools = 100_000,
}: MatchPoolOptions): PoolSettings {
  if (typeof name !== 'string' || !/^[\w-]{1,64}$/.test(name)) {
    throw new HotshelfError('INVALID_OPTION', 'name must be 1 to 64 letters, digits, "_" or "-".');
  }
  requireDuration('lease', lease, '100ms', '1d');
  return {
    name,
    groupSize: requireInteger('groupSize', groupSize, 2, 100),
    initialWindow: requireInteger('window.initial', initial, 0),
    widenBy: requireInteger('window.widenBy', widenBy, 0),
    widenEveryMs: toMs(widenEvery),
    maxWindow: requireInteger('window.max', max, initial),
    ttlMs: toMs(ttl),
    keepEndedMs: toMs(keepEnded),
    lease,
    maxTickets: requireInteger('maxTickets', maxTickets, groupSize),
    maxPools: requireInteger('maxPools', maxPools, 1),
  };
}
