import { cpSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test, vi } from 'vitest';
import { fromPackageRoot } from '../../tools/package-root.js';
import { freePort, LOOPBACK } from '../../tools/servers/ports.js';
import { httpClient } from '../support/http.js';
import { startRedis, uniqueNamespace } from '../support/redis.js';
import { launch, run, scratchFolder } from './project.js';

const TSC = 'node_modules/.bin/tsc --noEmit --incremental false';

const checkout = fromPackageRoot('.');
const folder = scratchFolder();
let tarball: string;
let redisUrl: string;

beforeAll(async () => {
  await run(checkout, `npm pack ./libs/redis --pack-destination ${folder}`);
  tarball = join(folder, readdirSync(folder)[0]!);
  redisUrl = (await startRedis()).url;
});

const times = <T>(count: number, call: (index: number) => Promise<T>) =>
  Promise.all(Array.from({ length: count }, (_, index) => call(index)));

/** The version of every installed copy of a package. */
const versionsOf = (app: string, name: string) =>
  Object.entries<{ version: string }>(
    JSON.parse(readFileSync(join(app, 'package-lock.json'), 'utf8')).packages,
  )
    .filter(([path]) => path.endsWith(`node_modules/${name}`))
    .map(([, { version }]) => version);

async function serve(app: string, main: string, env: Record<string, string>) {
  const port = await freePort();
  const server = launch(app, `node dist/${main}.js`, { PORT: String(port), ...env });
  const request = httpClient(`http://${LOOPBACK}:${port}`);
  await server.printed('successfully started');
  const reads = async () => Number((await request('GET', '/reads')).body);
  await vi.waitFor(reads, 15_000);
  const price = async (id = 'hat') => Number((await request('GET', `/products/${id}/price`)).body);
  return { ...server, request, reads, price };
}

test('the package holds its builds, its README and the licence, and passes publint', async () => {
  const paths = (await run(folder, `tar -tzf ${tarball}`)).trim().split('\n');
  expect(paths.filter((path) => !/^package\/dist\/(esm|cjs)\//.test(path)).sort()).toEqual([
    'package/LICENSE',
    'package/README.md',
    'package/package.json',
  ]);
  expect(await run(checkout, `npx --yes publint@0.3 --strict ${tarball}`)).toContain('All good!');
});

// Each is what that version's `nest new` writes, with the files of the folder `library` added.
describe.each([
  {
    name: 'Nest 12 as ES modules on Fastify',
    major: 12,
    flags: '--type esm --no-observe --skip-skills',
    packages: '@nestjs/platform-fastify@12',
    main: 'on-fastify',
    files: [],
    absent: ['typeorm', 'bullmq'],
  },
  {
    name: 'Nest 11 as CommonJS on Express',
    major: 11,
    flags: '',
    packages: 'ioredis@5', // Which many applications already have.
    main: 'on-express',
    files: ['src/products.spec.ts', 'test/shop.e2e-spec.ts'],
    absent: ['typeorm', 'bullmq', 'fastify'],
  },
])('$name', ({ major, flags, packages, main, files, absent }) => {
  const app = join(folder, `nest-${major}`);

  beforeAll(async () => {
    const nestNew = `npx --yes @nestjs/cli@${major} new nest-${major} --package-manager npm`;
    await run(folder, `${nestNew} --skip-git --skip-install ${flags}`);
    await run(app, `npm install ${packages} ${tarball}`);
    for (const file of ['src/shop.module.ts', 'src/mistakes.ts', `src/${main}.ts`, ...files]) {
      cpSync(join(import.meta.dirname, 'library', file), join(app, file));
    }
    await run(app, 'npm run build');
  });

  test('has one Nest, and nothing that only the template needs', () => {
    for (const name of ['@nestjs/core', '@nestjs/common']) {
      expect(versionsOf(app, name).map((version) => parseInt(version))).toEqual([major]);
    }
    expect(absent.flatMap((name) => versionsOf(app, name))).toEqual([]);
  });

  test('rejects each mistake at compile time, with declarations that pass a strict check', async () => {
    const check = `${TSC} -p tsconfig.build.json --strict --skipLibCheck false`;
    const { output } = await launch(app, check).ended;
    // Other packages' declarations are not ours to vouch for.
    expect(output.match(/^(?!node_modules\/(?!@hotshelf))\S.*/gm)).toBeNull();
  });

  test('gets the same classes from import and from require', async () => {
    const script = `import('@hotshelf/redis').then((esm) => console.log(esm.CacheService === require('@hotshelf/redis').CacheService))`;
    expect(await run(app, `node --input-type=commonjs --eval "${script}"`)).toBe('true\n');
  });

  test('two replicas share one load, one invalidation and one limit', async () => {
    const env = { REDIS_URL: redisUrl, REDIS_NAMESPACE: uniqueNamespace() };
    const [one, other] = [await serve(app, main, env), await serve(app, main, env)];
    const either = (index: number) => (index % 2 ? one : other);
    // A process takes an instance from Redis only once it has met its class.
    await Promise.all([one.price('cap'), other.price('scarf')]);
    const loads = async () => (await one.reads()) + (await other.reads()) - 2;

    expect(await times(20, (index) => either(index).price())).toEqual(Array(20).fill(100));
    expect(await loads()).toBe(1);

    await one.request('PUT', '/products/hat/price', { body: { price: 80 } });
    // Each has a database of its own, so the other can only have the new price from the cache.
    expect([await one.price(), await other.price()]).toEqual([80, 80]);
    expect(await loads()).toBe(2);

    const replies = await times(20, (index) => either(index).request('GET', '/coupon'));
    const refusals = replies.filter(({ status }) => status === 429);
    expect(replies.filter(({ body }) => body === 'WELCOME')).toHaveLength(5);
    expect(refusals).toHaveLength(15);
    expect(refusals[0]).toMatchObject({
      headers: { 'ratelimit-policy': '"default";q=5;w=3600', 'retry-after': expect.stringMatching(/^\d+$/) },
      body: { message: expect.stringContaining('Too many requests') },
    });
  });

  test('starts without Redis, says so once, still limits, and caches when Redis comes', async () => {
    const redis = await startRedis();
    await redis.stop();
    const shop = await serve(app, main, { REDIS_URL: redis.url });
    expect([await shop.price(), await shop.price(), await shop.reads()]).toEqual([100, 100, 2]);
    const replies = await times(8, () => shop.request('GET', '/coupon'));
    expect(replies.filter(({ status }) => status === 200)).toHaveLength(5);
    expect(shop.output().match(/(WARN|ERROR) .*/g)).toEqual([
      `WARN [Redis:state] Redis is unavailable: connect ECONNREFUSED ${LOOPBACK}:${redis.port}.`,
    ]);

    await redis.start();
    await vi.waitFor(async () => {
      const before = await shop.reads();
      await shop.price();
      expect(await shop.reads()).toBe(before);
    }, 15_000);
  });

  test('runs the README’s example as it says, beside what `nest new` wrote', async () => {
    const readme = readFileSync(join(app, 'node_modules/@hotshelf/redis/README.md'), 'utf8');
    writeFileSync(join(app, 'src/likes.module.ts'), /```ts\n(.*?)```/s.exec(readme)![1]!);
    const root = join(app, 'src/app.module.ts');
    const written = readFileSync(root, 'utf8');
    const withLikes = written.replace('imports: [', 'imports: [LikesModule');
    writeFileSync(root, `import { LikesModule } from './likes.module.js';\n${withLikes}`);
    await run(app, 'npm run build').finally(() => writeFileSync(root, written));

    const port = await freePort();
    const env = { PORT: String(port), REDIS_URL: redisUrl, REDIS_NAMESPACE: uniqueNamespace() };
    const server = launch(app, 'node dist/main.js', env);
    const request = httpClient(`http://${LOOPBACK}:${port}`);
    await server.printed('successfully started');
    await vi.waitFor(async () => expect((await request('GET', '/')).body).toBe('Hello World!'), 15_000);
    const likes = async () => Number((await request('GET', '/likes/hat')).body);

    expect([await likes(), await likes()]).toEqual([0, 0]);
    const replies = await times(4, () => request('POST', '/likes/hat'));
    expect(replies.map(({ status }) => status).sort((a, b) => a - b)).toEqual([201, 201, 201, 429]);
    expect(await likes()).toBe(3);
    await vi.waitFor(() => expect(server.output().match(/Loading hat/g)).toHaveLength(2));
  });

  if (major !== 11) return;

  test('passes its Jest unit tests, without Redis', async () => {
    expect(await run(app, 'npm test')).toMatch(/Tests: +4 passed, 4 total/);
  });

  test('passes its end-to-end tests, and Jest exits by itself', async () => {
    // In one process, since Jest ends its workers by force.
    const output = await run(app, 'npm run test:e2e -- --runInBand', { REDIS_URL: redisUrl });
    expect(output).toMatch(/Tests: +5 passed, 5 total/);
    expect(output).not.toContain('did not exit');
  });

  test('compiles under the module resolution that older projects have', async () => {
    const older =
      '--module commonjs --moduleResolution node10 --resolvePackageJsonExports false --target es2021';
    expect(await run(app, `${TSC} ${older}`)).toBe('');
  });
});
