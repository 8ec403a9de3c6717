import { isIP } from 'node:net';
import currencyCodes from 'currency-codes';
import { z } from 'zod';
import { parseRedisUrl } from '@hotshelf/redis';
import type { JwtSettings, Settings } from './settings.js';

/** Lists every wrong setting by name. It never quotes a value, since any of them may be a secret. */
export class SettingsError extends Error {
  override readonly name = 'SettingsError';

  constructor(readonly problems: string[]) {
    super(`Fix these settings (see docs/settings.md): ${problems.join('; ')}`);
  }
}

const text = (expected: string, isValid: (value: string) => boolean): z.ZodString =>
  z.string(`is required and must be ${expected}`).trim().refine(isValid, `must be ${expected}`);

const integer = (min: number, max: number): z.ZodType<number, string> =>
  text(
    `a whole number from ${min} to ${max}`,
    (value) => /^\d+$/.test(value) && Number(value) >= min && Number(value) <= max,
  ).transform(Number);

const oneOf = <const Word extends string>(...words: Word[]): z.ZodType<Word, string> =>
  z
    .string()
    .trim()
    .toLowerCase()
    .pipe(z.enum(words, `must be one of ${words.join(', ')}`));

const commaList = (expected: string, isValid: (item: string) => boolean): z.ZodType<string[], string> =>
  z
    .string()
    .transform((value) => value.split(/[,\s]+/).filter(Boolean))
    .refine((items) => items.every(isValid), `must be a comma list of ${expected}`);

const secret = text(
  'at least 32 ASCII characters with no spaces (make one with: openssl rand -hex 32)',
  (value) => /^[!-~]{32,}$/.test(value),
);

const redisUrl = z
  .string('is required and must be a URL such as redis://localhost:6379')
  .trim()
  .superRefine((value, context) => {
    try {
      parseRedisUrl(value);
    } catch (error) {
      context.addIssue((error as Error).message.replace(/^The Redis URL |\.$/g, ''));
    }
  });

const variables = z.object({
  PORT: integer(0, 65_535).default(3000),
  HOST: text('an address or a host name', (value) => isIP(value) > 0 || /^[\w.-]+$/.test(value)).default(
    '127.0.0.1',
  ),
  DATABASE_URL: text(
    'a URL such as postgres://user:password@localhost:5432/shop',
    // A URL for a Unix socket has a user and no host, which `pg` accepts and `URL` does not.
    (value) => /^postgres(ql)?:\/\//.test(value) && URL.canParse(value.replace('@/', '@socket/')),
  ),
  DATABASE_POOL_SIZE: integer(2, 1000).default(10),
  DATABASE_STATEMENT_TIMEOUT_MS: integer(100, 3_600_000).default(15_000),
  REDIS_URL: redisUrl,
  REDIS_CACHE_URL: redisUrl.optional(),
  REDIS_NAMESPACE: text('1 to 64 letters, digits, dots, hyphens or underscores', (value) =>
    /^[\w.-]{1,64}$/.test(value),
  ).default('shop'),
  ADMIN_API_KEY: secret,
  JWT_SECRET: text('at least 32 characters', (value) => value.length >= 32).optional(),
  JWT_JWKS_URL: text('an https URL (or http on loopback)', isSafeKeySource).optional(),
  JWT_ISSUER: z.string().trim().optional(),
  JWT_AUDIENCE: z.string().trim().optional(),
  STOREFRONT_API_KEY: secret.optional(),
  SHOP_CURRENCY: text('an ISO 4217 code such as USD', (value) => currencyCodes.code(value) !== undefined)
    .toUpperCase()
    .default('USD'),
  RATE_LIMIT_PER_MINUTE: integer(1, 1_000_000_000).default(600),
  MAX_REQUESTS_IN_FLIGHT: integer(100, 1_000_000).default(4000),
  TRUST_PROXY: commaList('addresses or CIDR ranges, such as 10.0.0.0/8', isAddressOrRange).default([]),
  CORS_ORIGINS: commaList('origins with no path, such as https://shop.example', isOrigin)
    .transform((origins) => origins.map((origin) => new URL(origin).origin))
    .default([]),
  CACHE: oneOf('on', 'off').default('on'),
  WORKERS: oneOf('on', 'off').default('on'),
  LOG_LEVEL: oneOf('debug', 'log', 'warn', 'error').default('log'),
  SHUTDOWN_DELAY_MS: integer(0, 60_000).default(0),
});

/** Validates the environment, where an empty variable counts as unset. Throws a `SettingsError`. */
export function readSettings(environment: NodeJS.ProcessEnv): Settings {
  const given = Object.fromEntries(Object.entries(environment).filter(([, value]) => value?.trim()));
  const { data: env, error } = variables.safeParse(given);
  const problems = [
    ...(error?.issues ?? []).map((issue) => `${String(issue.path[0])} ${issue.message}`),
    ...conflicts(given),
  ];
  if (!env || problems.length > 0) throw new SettingsError(problems);

  return {
    port: env.PORT,
    host: env.HOST,
    databaseUrl: env.DATABASE_URL,
    databasePoolSize: env.DATABASE_POOL_SIZE,
    databaseStatementTimeoutMs: env.DATABASE_STATEMENT_TIMEOUT_MS,
    redisUrl: env.REDIS_URL,
    redisCacheUrl: env.REDIS_CACHE_URL,
    redisNamespace: env.REDIS_NAMESPACE,
    adminApiKey: env.ADMIN_API_KEY,
    jwt: jwtSettings(env),
    storefrontApiKey: env.STOREFRONT_API_KEY,
    shopCurrency: env.SHOP_CURRENCY,
    rateLimitPerMinute: env.RATE_LIMIT_PER_MINUTE,
    maxRequestsInFlight: env.MAX_REQUESTS_IN_FLIGHT,
    trustProxy: env.TRUST_PROXY,
    corsOrigins: env.CORS_ORIGINS,
    cache: env.CACHE === 'on',
    workers: env.WORKERS === 'on',
    logLevel: env.LOG_LEVEL,
    shutdownDelayMs: env.SHUTDOWN_DELAY_MS,
  };
}

function* conflicts(given: NodeJS.ProcessEnv): Generator<string> {
  if (given.JWT_SECRET && given.JWT_JWKS_URL) yield 'JWT_SECRET and JWT_JWKS_URL exclude each other';
  for (const name of ['JWT_ISSUER', 'JWT_AUDIENCE']) {
    // A provider signs tokens for many applications with the same keys.
    if (given.JWT_JWKS_URL && !given[name]) yield `${name} is required with JWT_JWKS_URL`;
  }
  if (given.STOREFRONT_API_KEY && given.STOREFRONT_API_KEY === given.ADMIN_API_KEY) {
    yield 'STOREFRONT_API_KEY must differ from ADMIN_API_KEY';
  }
}

function jwtSettings(env: z.output<typeof variables>): JwtSettings | undefined {
  const { JWT_SECRET: secret, JWT_JWKS_URL: jwksUrl, JWT_ISSUER: issuer, JWT_AUDIENCE: audience } = env;
  if (jwksUrl && issuer && audience) return { jwksUrl, issuer, audience };
  return secret ? { secret, issuer, audience } : undefined;
}

function isSafeKeySource(value: string): boolean {
  if (!URL.canParse(value)) return false;
  const { protocol, hostname } = new URL(value);
  return (
    protocol === 'https:' || (protocol === 'http:' && /^(localhost|127\.0\.0\.1|\[::1])$/.test(hostname))
  );
}

function isAddressOrRange(value: string): boolean {
  // A range of /0 would let any caller choose its own address.
  return (
    z.union([z.ipv4(), z.ipv6(), z.cidrv4(), z.cidrv6()]).safeParse(value).success && !value.endsWith('/0')
  );
}

function isOrigin(value: string): boolean {
  return /^https?:\/\/[^/?#*@]+\/?$/i.test(value) && URL.canParse(value);
}
