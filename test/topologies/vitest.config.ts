import { suite } from '../../vitest.config.js';

export default suite({ include: ['test/topologies/**/*.test.ts'] });
