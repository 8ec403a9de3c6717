import { hash } from 'node:crypto';
import { createParamDecorator, type ExecutionContext, Injectable } from '@nestjs/common';
import { ApiHeader } from '@nestjs/swagger';
import type { FastifyRequest } from 'fastify';
import type { EntityManager } from 'typeorm';
import { decoratingMethod } from '../http/decorating-method.js';
import { Refuses } from '../http/openapi.js';
import { Problem } from '../http/problem.js';
import { Database } from './database.js';

/** One attempt at a write that must not happen twice. */
export interface Attempt {
  /** The kind of write. Keys of different scopes never meet. */
  scope: string;
  /** The caller's `Idempotency-Key`. Without one, the work simply runs. */
  key: string | undefined;
  /** JSON data that tells this request from another under the same key. */
  fingerprint: unknown;
}

const MAX_KEY_LENGTH = 255;

// Waits for a transaction that holds the same key, then gives a row only if the key is new or expired.
const CLAIM = `
  INSERT INTO idempotency_keys AS held (scope, key, fingerprint, expires_at)
  VALUES ($1, $2, $3, now() + interval '24 hours')
  ON CONFLICT (scope, key) DO UPDATE SET fingerprint = excluded.fingerprint, expires_at = excluded.expires_at
  WHERE held.expires_at <= now()
  RETURNING key`;

// Each write removes more old rows than it adds, so the table needs no clean-up job.
const PRUNE = `
  DELETE FROM idempotency_keys WHERE (scope, key) IN (
    SELECT scope, key FROM idempotency_keys WHERE expires_at <= now()
    ORDER BY expires_at LIMIT 100 FOR UPDATE SKIP LOCKED)`;

/** Makes a write safe to retry for 24 hours. */
@Injectable()
export class Idempotency {
  constructor(private readonly database: Database) {}

  /**
   * Runs `work` in a transaction that also stores its result, which must be JSON data. A repeat gets
   * that result; the same key with another fingerprint gets 422. Failed work leaves the key unused.
   */
  once<Result>(attempt: Attempt, work: (manager: EntityManager) => Promise<Result>): Promise<Result> {
    const { scope, key } = attempt;
    if (key === undefined) return this.database.transaction(work);
    const fingerprint = hash('sha256', JSON.stringify([attempt.fingerprint]));

    return this.database.transaction(async (manager) => {
      const claimed = await manager.query<unknown[]>(CLAIM, [scope, key, fingerprint]);
      if (claimed.length === 0) return this.replay<Result>(manager, scope, key, fingerprint);

      const result = await work(manager);
      await manager.query('UPDATE idempotency_keys SET outcome = $3 WHERE scope = $1 AND key = $2', [
        scope,
        key,
        JSON.stringify({ result }),
      ]);
      await manager.query(PRUNE);
      return result;
    });
  }

  private async replay<Result>(
    manager: EntityManager,
    scope: string,
    key: string,
    fingerprint: string,
  ): Promise<Result> {
    const [first] = await manager.query<{ outcome: { result: Result } }[]>(
      'SELECT outcome FROM idempotency_keys WHERE scope = $1 AND key = $2 AND fingerprint = $3',
      [scope, key, fingerprint],
    );
    if (first) return first.outcome.result;
    throw new Problem(
      422,
      'idempotency_key_reused',
      'This Idempotency-Key was already used for a different request. Send a new key.',
    );
  }
}

/** The `Idempotency-Key` header, or undefined. */
export const IdempotencyKey: () => ParameterDecorator = createParamDecorator(
  (_data: unknown, context: ExecutionContext) => {
    const key = context.switchToHttp().getRequest<FastifyRequest>().headers['idempotency-key'];
    if (key === undefined || (key.length > 0 && key.length <= MAX_KEY_LENGTH)) return key;
    throw Problem.invalid([
      { field: 'Idempotency-Key', message: `must be 1 to ${MAX_KEY_LENGTH} characters` },
    ]);
  },
  [
    decoratingMethod(
      ApiHeader({
        name: 'Idempotency-Key',
        required: false,
        description: 'Makes the request safe to retry for 24 hours',
        schema: { type: 'string', minLength: 1, maxLength: MAX_KEY_LENGTH },
      }),
      Refuses(422, 'The Idempotency-Key was used for a different request'),
    ),
  ],
);
