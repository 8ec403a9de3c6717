import type { LogLevel } from '@nestjs/common';

/** How shoppers' tokens are verified: with a shared secret, or with an identity provider's public keys. */
export type JwtSettings =
  | { secret: string; issuer?: string; audience?: string }
  | { jwksUrl: string; issuer: string; audience: string };

/** The validated environment. Inject this class; docs/settings.md describes each variable. */
export abstract class Settings {
  abstract readonly port: number;
  abstract readonly host: string;
  abstract readonly databaseUrl: string;
  abstract readonly databasePoolSize: number;
  abstract readonly databaseStatementTimeoutMs: number;
  abstract readonly redisUrl: string;
  abstract readonly redisCacheUrl: string | undefined;
  abstract readonly redisNamespace: string;
  abstract readonly adminApiKey: string;
  abstract readonly jwt: JwtSettings | undefined;
  abstract readonly storefrontApiKey: string | undefined;
  /** An ISO 4217 code in upper case. */
  abstract readonly shopCurrency: string;
  abstract readonly rateLimitPerMinute: number;
  abstract readonly maxRequestsInFlight: number;
  abstract readonly trustProxy: string[];
  abstract readonly corsOrigins: string[];
  abstract readonly cache: boolean;
  abstract readonly workers: boolean;
  abstract readonly logLevel: LogLevel;
  abstract readonly shutdownDelayMs: number;
}
