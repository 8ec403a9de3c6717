import { suite } from '../../vitest.config.js';

// One file at a time: each runs a browser beside its service.
export default suite({ include: ['test/browser/**/*.test.ts'], maxWorkers: 1 });
