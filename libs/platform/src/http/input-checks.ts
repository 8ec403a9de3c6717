import type { FastifyInstance, FastifyRequest } from 'fastify';
import { Problem } from './problem.js';

declare module 'fastify' {
  interface FastifyRequest {
    /** The size of the JSON body as it arrived, or 0. */
    jsonBytes: number;
  }
}

const MAX_JSON_BYTES = 2 * 1024 * 1024;
const MAX_JSON_DEPTH = 32;
/** A schema reports every wrong value, and far more reports than this overflow its stack. */
const MAX_JSON_VALUES = 100_000;

// Postgres can store neither, so they are refused here, once, for every route.
const UNSTORABLE = 'must not contain a NUL character or half of a surrogate pair';
const UNSTORABLE_IN_TEXT = /[\0\p{Surrogate}]/u;
const UNSTORABLE_IN_URL = /%00|%ed%[ab]/i;

const utf8 = new TextDecoder('utf-8', { fatal: true });

/** Refuses URLs and JSON that no route can use, and makes JSON the only body that is parsed. */
export function checkInput(fastify: FastifyInstance): void {
  fastify.addHook('onRequest', ({ url }, _reply, done) => {
    done(UNSTORABLE_IN_URL.test(url) ? unstorableUrl(url) : undefined);
  });
  fastify.decorateRequest('jsonBytes', 0);
  fastify.removeAllContentTypeParsers();
  fastify.addContentTypeParser(
    ['application/json', 'application/merge-patch+json'],
    { parseAs: 'buffer', bodyLimit: MAX_JSON_BYTES },
    async (request: FastifyRequest, bytes: Buffer) => {
      request.jsonBytes = bytes.length;
      return parseJson(bytes);
    },
  );
}

function unstorableUrl(url: string): Problem {
  const name = /[?&]([\w.-]+)=[^&]*$/.exec(url.slice(0, url.search(UNSTORABLE_IN_URL)))?.[1];
  return Problem.invalid([{ field: name ?? 'url', message: UNSTORABLE }]);
}

function parseJson(bytes: Buffer): unknown {
  // Many clients send their JSON content type on a DELETE too.
  if (bytes.length === 0) return undefined;
  let body: unknown;
  try {
    body = JSON.parse(utf8.decode(bytes));
  } catch (error) {
    throw new Problem(400, 'invalid_json', `The body is not JSON in UTF-8: ${(error as Error).message}`);
  }
  if (checkValue(body, []) > MAX_JSON_VALUES) refuse([], `must hold at most ${MAX_JSON_VALUES} values`);
  return body;
}

/** Returns how many values it checked. */
function checkValue(value: unknown, path: string[]): number {
  if (typeof value === 'string' && UNSTORABLE_IN_TEXT.test(value)) refuse(path, UNSTORABLE);
  if (typeof value !== 'object' || value === null) return 1;
  if (path.length >= MAX_JSON_DEPTH) refuse(path, `is nested deeper than ${MAX_JSON_DEPTH} levels`);

  let count = 1;
  for (const key of Object.keys(value)) {
    if (UNSTORABLE_IN_TEXT.test(key)) refuse(path, `its keys ${UNSTORABLE}`);
    if (key === '__proto__') refuse(path, 'must not have the key __proto__');
    path.push(key);
    count += checkValue((value as Record<string, unknown>)[key], path);
    path.pop();
  }
  return count;
}

function refuse(path: string[], message: string): never {
  throw Problem.invalid([{ field: path.join('.') || 'body', message }]);
}
