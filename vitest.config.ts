import { availableParallelism } from 'node:os';
import { defineConfig, type ViteUserConfig } from 'vitest/config';

/** The settings of a suite of tests. The slow suites have a file like this one in their folders. */
export function suite(test: ViteUserConfig['test']): ViteUserConfig {
  return defineConfig({
    root: import.meta.dirname,
    resolve: { tsconfigPaths: true },
    test: {
      globalSetup: 'test/support/global-setup.ts',
      setupFiles: 'test/support/file-setup.ts',
      // Every worker runs services of its own against the one Postgres, and spends much of its time waiting.
      maxWorkers: Math.min(4, availableParallelism() + 1),
      testTimeout: 60_000,
      hookTimeout: 60_000,
      expect: { poll: { timeout: 15_000 } },
      ...test,
    },
  });
}

export default suite({
  include: ['test/**/*.test.ts'],
  exclude: ['test/{browser,faults,install,topologies}/**'],
});
