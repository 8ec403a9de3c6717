// The library's comparisons again, with every contender on one Cluster of three masters.
import { startCluster } from '../../test/support/topologies.js';
import { comparisons as cache } from '../cache/suite.js';
import type { Comparison, Server } from '../harness/comparison.js';
import { comparisons as queues } from '../queues/suite.js';
import { comparisons as rateLimit } from '../rate-limit/suite.js';

/** No command spans slots, so each of these keys needs one of its own. The target is to be no slower. */
const scattered = [...cache, ...rateLimit]
  .filter(({ title, callers }) => callers > 1 && !title.startsWith('Memory'))
  .map((comparison) => ({ ...comparison, target: 1 }));

/** A queue lives in one slot, and keeps its target. */
export const comparisons: Comparison[] = [...scattered, ...queues].map((comparison) => ({
  ...comparison,
  title: `Cluster: ${comparison.title}`,
}));

export function startServer(): Promise<Server> {
  return startCluster({ replicas: 0, failAfterMs: 15_000 });
}
