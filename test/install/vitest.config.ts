import { suite } from '../../vitest.config.js';

// These tests install packages from the npm registry, and run whole projects with servers of their own.
export default suite({
  include: ['test/install/**/*.test.ts'],
  globalSetup: [],
  maxWorkers: 1,
  testTimeout: 900_000,
  hookTimeout: 900_000,
});
