import { hash } from 'node:crypto';
import type { FastifyReply } from 'fastify';

/** A response serialised once. It is plain data, so a cache hit costs no serialising and no hashing. */
export interface JsonBody {
  json: string;
  etag: string;
}

/** Serialises `value` and derives a strong ETag from the text. */
export function jsonBody(value: unknown): JsonBody {
  const json = JSON.stringify(value);
  return { json, etag: `"${hash('sha256', json, 'base64url').slice(0, 22)}"` };
}

/** Sends what anyone may see and any cache may revalidate, or 304 if the caller already has it. */
export function sendPublic(reply: FastifyReply, { json, etag }: JsonBody): void {
  reply.header('etag', etag).header('cache-control', 'public, max-age=0, must-revalidate');
  const held = reply.request.headers['if-none-match'];
  // The tag has its quotes, so `includes` finds exactly it, in a list or weakened by a proxy.
  if (held !== undefined && (held === '*' || held.includes(etag))) reply.code(304).send();
  else reply.type('application/json; charset=utf-8').send(json);
}
