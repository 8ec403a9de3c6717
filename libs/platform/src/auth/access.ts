import { applyDecorators, SetMetadata } from '@nestjs/common';
import { ApiBearerAuth, ApiSecurity } from '@nestjs/swagger';

import { RateLimit } from '@hotshelf/redis';
import { Refuses } from '../http/openapi.js';
import { STOREFRONT_LIMIT } from './storefront-key.js';

export type Access = 'public' | 'admin' | 'shopper' | 'viewer' | 'optional-viewer';
type AccessDecorator = MethodDecorator & ClassDecorator;

const ACCESS = Symbol('access');

/** Anyone may call, with no rate limit. */
export function Public(): AccessDecorator {
  return allow('public');
}

/** Anyone may call, within `RATE_LIMIT_PER_MINUTE`, which all storefront routes share. */
export function Storefront(): AccessDecorator {
  return applyDecorators(allow('public'), storefrontLimit());
}

/** Needs a shopper's JWT and sets `request.user`. It counts towards the storefront's rate limit. */
export function ShopperOnly(): AccessDecorator {
  return applyDecorators(
    allow('shopper'),
    storefrontLimit(),
    ApiBearerAuth('shopper'),
    Refuses(401, 'The token is missing or not valid'),
  );
}

/**
 * Needs a shopper's JWT or an `X-Visitor-Id`, and counts towards the storefront's rate limit. With `optional`,
 * a caller may send neither, but what is sent must still be valid. `@CurrentViewer()` tells who it is.
 */
export function ShopperOrVisitor({ optional = false } = {}): AccessDecorator {
  return applyDecorators(
    allow(optional ? 'optional-viewer' : 'viewer'),
    storefrontLimit(),
    ApiBearerAuth('shopper'),
    ApiSecurity('visitor'),
    ...(optional ? [ApiSecurity({})] : []),
    Refuses(
      401,
      optional ? 'The token is not valid' : 'The token is not valid, or nothing says who is calling',
    ),
  );
}

/** Needs `Authorization: Bearer <ADMIN_API_KEY>`. */
export function AdminOnly(): AccessDecorator {
  return applyDecorators(
    allow('admin'),
    ApiBearerAuth('admin'),
    Refuses(401, 'The admin key is missing or wrong'),
    Refuses(429, 'Too many wrong keys came from this address'),
  );
}

/** The decision on a route's method, else the one on its controller. */
export function declaredAccess(controller: object, handler: object): Access | undefined {
  return Reflect.getMetadata(ACCESS, handler) ?? Reflect.getMetadata(ACCESS, controller);
}

function allow(access: Access): AccessDecorator {
  return applyDecorators(
    refuseSecondDecision,
    SetMetadata(ACCESS, access),
    Refuses(
      'default',
      'Bad input (a 400 whose `errors` name each field and cause; 413, 414, 415 or 431), or a 5xx',
    ),
  );
}

/** Otherwise the order of two decorators would decide, silently, whether a route is public. */
function refuseSecondDecision(target: object, _method?: unknown, descriptor?: PropertyDescriptor): void {
  const decorated: { name: string } = descriptor?.value ?? target;
  if (Reflect.hasOwnMetadata(ACCESS, decorated)) {
    throw new Error(`${decorated.name} has two access decorators. Keep one.`);
  }
}

function storefrontLimit(): AccessDecorator {
  return applyDecorators(
    RateLimit(STOREFRONT_LIMIT),
    Refuses(429, 'Over the rate limit; wait for Retry-After seconds'),
  );
}
