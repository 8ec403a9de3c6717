import { Module, type ModuleMetadata } from '@nestjs/common';
import { createApp, PlatformModule, readSettings } from '@hotshelf/platform';
import { afterFile } from '../support/cleanup.js';
import { httpClient } from '../support/http.js';
import { createDatabase } from '../support/postgres.js';
import { sharedRedisUrl, uniqueNamespace } from '../support/redis.js';

export const ADMIN_KEY = 'an-admin-key-that-only-tests-know';

export const bearer = (token: string) => ({ authorization: `Bearer ${token}` });

export type TestApp = Awaited<ReturnType<typeof startApp>>;

/** The platform around a test's own controllers and providers, listening in this process. */
export async function startApp(metadata: ModuleMetadata, overrides: Record<string, string> = {}) {
  const env = {
    DATABASE_URL: overrides.DATABASE_URL ?? (await createDatabase()),
    REDIS_URL: sharedRedisUrl(),
    REDIS_NAMESPACE: uniqueNamespace(),
    ADMIN_API_KEY: ADMIN_KEY,
    LOG_LEVEL: 'error',
    ...overrides,
  };
  const settings = readSettings(env);
  const migrations = new URL('../../migrations/', import.meta.url);

  @Module({
    ...metadata,
    imports: [PlatformModule.forRoot({ migrations, settings }), ...(metadata.imports ?? [])],
  })
  class TestModule {}

  const app = await createApp(TestModule, settings);
  let closing: Promise<void> | undefined;
  const close = () => (closing ??= app.close());
  afterFile(close);
  await app.listen(0, '127.0.0.1');
  const url = await app.getUrl();
  return { app, url, env, close, request: httpClient(url), admin: httpClient(url, bearer(ADMIN_KEY)) };
}

/** How many replies had each status. */
export function countStatuses(replies: { status: number }[]) {
  const counts: Record<number, number> = {};
  for (const { status } of replies) counts[status] = (counts[status] ?? 0) + 1;
  return counts;
}
