import { suite } from '../../vitest.config.js';

// One file at a time: a fault must be the only reason for a late answer.
export default suite({ include: ['test/faults/**/*.test.ts'], maxWorkers: 1, testTimeout: 120_000 });
