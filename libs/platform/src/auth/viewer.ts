import { createParamDecorator, type ExecutionContext } from '@nestjs/common';
import type { FastifyRequest } from 'fastify';
import { z } from 'zod';
import { Problem } from '../http/problem.js';
import type { Shopper } from './shopper-tokens.js';

/** Who is browsing. Anyone can send any visitor id, so the prefix keeps it from ever naming a shopper. */
export type Viewer = `shopper:${string}` | `visitor:${string}`;

export const VISITOR_HEADER = 'X-Visitor-Id';

const visitorId = z.guid().toLowerCase();

/** The id of a viewer who is a shopper. Undefined for a visitor. */
export function shopperIdOf(viewer: Viewer): string | undefined {
  return viewer.startsWith('shopper:') ? viewer.slice('shopper:'.length) : undefined;
}

/** The visitor that the request names, if any. Refuses an id that is not a UUID. */
export function visitorOf(request: FastifyRequest): Viewer | undefined {
  const header = request.headers['x-visitor-id'];
  if (header === undefined) return undefined;
  const id = visitorId.safeParse(header).data;
  if (!id) throw Problem.invalid([{ field: VISITOR_HEADER, message: 'must be one UUID' }]);
  return `visitor:${id}`;
}

/** The `Viewer`: the shopper if there is a token, else the visitor, else undefined where that is allowed. */
export const CurrentViewer = fromRequest((request): Viewer | undefined =>
  request.user ? `shopper:${request.user.id}` : visitorOf(request),
);

/** The `Shopper` of the token. On a `@ShopperOrVisitor()` route it is undefined for a visitor. */
export const CurrentShopper = fromRequest((request): Shopper | undefined => request.user);

/** The `Viewer` of `X-Visitor-Id`, even beside a token: who a shopper was before signing in. 400 without it. */
export const CurrentVisitor = fromRequest((request): Viewer => {
  const visitor = visitorOf(request);
  if (!visitor) throw Problem.invalid([{ field: VISITOR_HEADER, message: 'is required' }]);
  return visitor;
});

function fromRequest(read: (request: FastifyRequest) => unknown): () => ParameterDecorator {
  return createParamDecorator((_data: unknown, context: ExecutionContext) =>
    read(context.switchToHttp().getRequest()),
  );
}
