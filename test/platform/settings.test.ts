import { readFileSync } from 'node:fs';
import { parseEnv } from 'node:util';
import { expect, test } from 'vitest';
import { readSettings, type SettingsError } from '@hotshelf/platform';

const required = {
  DATABASE_URL: 'postgres://shop:hunter2@localhost/shop',
  REDIS_URL: 'redis://localhost',
  ADMIN_API_KEY: 'k'.repeat(32),
};

function problemsOf(env: Record<string, string>) {
  try {
    readSettings(env);
    return [];
  } catch (error) {
    return (error as SettingsError).problems;
  }
}

const namesIn = (problems: string[]) => problems.map((problem) => problem.split(' ')[0]);

test('the defaults are local and closed, and an empty variable counts as unset', () => {
  expect(readSettings({ ...required, PORT: '', JWT_SECRET: '', CORS_ORIGINS: ' ' })).toMatchObject({
    port: 3000,
    host: '127.0.0.1',
    redisNamespace: 'shop',
    shopCurrency: 'USD',
    rateLimitPerMinute: 600,
    jwt: undefined,
    trustProxy: [],
    corsOrigins: [],
    cache: true,
    workers: true,
  });
});

test('every problem is named at once, and no value is quoted', () => {
  const problems = problemsOf({
    PORT: '80a',
    DATABASE_URL: 'mysql://shop:hunter2@localhost/shop',
    ADMIN_API_KEY: 'hunter2',
    JWT_JWKS_URL: 'https://id.example/keys',
    JWT_ISSUER: 'https://id.example',
  });
  expect(namesIn(problems)).toEqual(['PORT', 'DATABASE_URL', 'REDIS_URL', 'ADMIN_API_KEY', 'JWT_AUDIENCE']);
  expect(problems.join()).not.toContain('hunter2');
});

test.for([
  ['REDIS_NAMESPACE', '{shop}'],
  ['SHOP_CURRENCY', 'dollars'],
  ['RATE_LIMIT_PER_MINUTE', '0'],
  ['TRUST_PROXY', 'true'],
  ['TRUST_PROXY', '0.0.0.0/0'],
  ['CORS_ORIGINS', '*'],
  ['CORS_ORIGINS', 'https://shop.example/path'],
  ['JWT_SECRET', 'short'],
  ['WORKERS', 'false'],
  ['STOREFRONT_API_KEY', required.ADMIN_API_KEY],
] as const)('%s=%s is refused', ([name, value]) => {
  expect(namesIn(problemsOf({ ...required, [name]: value }))).toEqual([name]);
});

test('values are read as people write them', () => {
  const settings = readSettings({
    ...required,
    DATABASE_URL: 'postgresql://shop@/shop?host=/run/postgresql',
    SHOP_CURRENCY: 'jpy',
    WORKERS: 'OFF',
    TRUST_PROXY: '10.0.0.0/8, ::1,',
    CORS_ORIGINS: 'https://Shop.example/, http://localhost:5173',
  });
  expect(settings).toMatchObject({
    shopCurrency: 'JPY',
    workers: false,
    trustProxy: ['10.0.0.0/8', '::1'],
    corsOrigins: ['https://shop.example', 'http://localhost:5173'],
  });
});

test('.env.example shows the real defaults', () => {
  const example = readFileSync(new URL('../../.env.example', import.meta.url), 'utf8');
  const uncommented = parseEnv(example.replaceAll(/^# (?=[A-Z_]+=)/gm, ''));
  expect(uncommented).toHaveProperty('PORT');
  expect(readSettings({ ...uncommented, ...required })).toEqual(readSettings(required));
});
