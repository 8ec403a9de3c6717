import { execFileSync } from 'node:child_process';
import type { TestProject } from 'vitest/node';
import { localPostgres, localRedis } from '../../tools/servers/find.js';
import { freePort } from '../../tools/servers/ports.js';
import { scratchPath, uniqueName } from './scratch.js';

declare module 'vitest' {
  interface ProvidedContext {
    postgresUrl: string;
    redisUrl: string;
  }
}

const build = () => void execFileSync('npm', ['run', '--silent', 'build'], { stdio: 'inherit' });
export const throwAway = async () => ({ folder: scratchPath(), port: await freePort(), throwAway: true });

/** Builds the service, in a clean environment. */
export function prepareRun(project: TestProject) {
  // Test processes inherit this environment, and must not be able to reach a developer's own servers.
  for (const name of Object.keys(process.env)) {
    if (/^(DATABASE_|REDIS_|PG[A-Z]|ADMIN_API_KEY$)/.test(name)) delete process.env[name];
  }
  build();
  project.onTestsRerun(build);
}

/** Starts the Postgres and the Redis that the whole run shares. */
export default async function setUp(project: TestProject) {
  prepareRun(project);
  const postgres = localPostgres({ ...(await throwAway()), password: uniqueName('test') });
  const redis = localRedis(await throwAway());
  const tearDown = async () => {
    await Promise.all([postgres.discard(), redis.discard()]);
  };
  try {
    await postgres.start();
    await redis.start();
  } catch (error) {
    await tearDown();
    throw error;
  }
  project.provide('postgresUrl', postgres.url);
  project.provide('redisUrl', redis.url);
  return tearDown;
}
