import { type CanActivate, type ExecutionContext, Injectable, type OnModuleInit } from '@nestjs/common';
import { PATH_METADATA } from '@nestjs/common/constants.js';
import { DiscoveryService, MetadataScanner } from '@nestjs/core';
import type { FastifyRequest } from 'fastify';
import { Problem } from '../http/problem.js';
import { type Access, declaredAccess } from './access.js';
import { AdminKey } from './admin-key.js';
import { type Shopper, ShopperTokens } from './shopper-tokens.js';
import { VISITOR_HEADER, visitorOf } from './viewer.js';

declare module 'fastify' {
  interface FastifyRequest {
    /** Set when a route takes a shopper's token and one was sent. */
    user?: Shopper;
  }
}

/** Enforces each route's access decorator, and stops the boot if a route has none. */
@Injectable()
export class AccessGuard implements CanActivate, OnModuleInit {
  /** By controller first, since controllers may inherit one handler and decide differently. */
  private readonly decisions = new Map<object, Map<object, Access>>();

  constructor(
    private readonly discovery: DiscoveryService,
    private readonly scanner: MetadataScanner,
    private readonly adminKey: AdminKey,
    private readonly shopperTokens: ShopperTokens,
  ) {}

  onModuleInit(): void {
    const undecided: string[] = [];
    for (const { metatype: controller } of this.discovery.getControllers()) {
      if (!controller) continue;
      const byHandler = new Map<object, Access>();
      this.decisions.set(controller, byHandler);
      for (const method of this.scanner.getAllMethodNames(controller.prototype)) {
        const handler: object = controller.prototype[method];
        if (!Reflect.hasMetadata(PATH_METADATA, handler)) continue;
        const access = declaredAccess(controller, handler);
        if (access) byHandler.set(handler, access);
        else undecided.push(`${controller.name}.${method}`);
      }
    }
    if (undecided.length > 0) {
      throw new Error(
        `Nothing says who may call ${undecided.join(', ')}. ` +
          'Add @Public(), @Storefront(), @ShopperOrVisitor(), @ShopperOnly() or @AdminOnly() to the method or its controller.',
      );
    }
  }

  canActivate(context: ExecutionContext): boolean | Promise<boolean> {
    const access = this.decisions.get(context.getClass())?.get(context.getHandler());
    if (access === undefined) return false;
    if (access === 'public') return true;
    const request = context.switchToHttp().getRequest<FastifyRequest>();
    if (access === 'admin') return this.admitAdmin(request);
    if (access === 'shopper') return this.admitShopper(request);

    const visitor = visitorOf(request);
    // Another scheme is not ours to judge: a browser adds Basic to every request to a site behind a password.
    if (/^Bearer\b/i.test(request.headers.authorization ?? '')) return this.admitShopper(request);
    if (visitor || access === 'optional-viewer') return true;
    throw new Problem(
      401,
      'unauthorized',
      `Send the header Authorization: Bearer <shopper token>, or ${VISITOR_HEADER}: <UUID>.`,
    );
  }

  private async admitAdmin(request: FastifyRequest): Promise<true> {
    await this.adminKey.verify(bearerToken(request, 'ADMIN_API_KEY'), request);
    return true;
  }

  private async admitShopper(request: FastifyRequest): Promise<true> {
    request.user = await this.shopperTokens.verify(bearerToken(request, 'shopper token'));
    return true;
  }
}

function bearerToken(request: FastifyRequest, expected: string): string {
  const token = /^Bearer +(\S+)$/i.exec(request.headers.authorization ?? '')?.[1];
  if (token) return token;
  throw new Problem(401, 'unauthorized', `Send the header Authorization: Bearer <${expected}>.`);
}
