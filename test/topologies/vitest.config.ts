import { suite } from '../../vitest.config.js';
import { CELLS } from './cells.js';

/** These do not depend on the shared Redis. */
const ELSEWHERE = ['address', 'server-checks', 'cluster-failover', 'cache-processes', 'outage-log', 'types'];

/** These start every topology that they need, so one cell runs them. */
const ONCE = { 'single-redis7': ['test/topologies/hot-keys.test.ts'] } as Record<string, string[]>;

export default suite({
  globalSetup: 'test/topologies/global-setup.ts',
  projects: CELLS.map(({ name, topology }) =>
    suite({
      name,
      globalSetup: [],
      // These tests mostly wait, for leases and timers.
      maxWorkers: 4,
      include: [
        'test/redis/*.test.ts',
        `test/topologies/{service,${topology}}.test.ts`,
        ...(ONCE[name] ?? []),
      ],
      exclude: ELSEWHERE.map((file) => `test/redis/${file}.test.ts`),
    }),
  ),
});
