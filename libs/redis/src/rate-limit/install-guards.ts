import { GUARDS_METADATA, PATH_METADATA } from '@nestjs/common/constants.js';
import { MetadataScanner, type ApplicationConfig, type ModulesContainer } from '@nestjs/core';
import type { Limiter } from './limiter.js';
import { documentRefusal } from './openapi.js';
import { afterAuthGuard, RateLimitGuard, type LimitedRoutes, type Stages } from './rate-limit.guard.js';
import type { RateLimitModuleOptions } from './rate-limit.types.js';
import { rulesOfRoute, type RouteRule } from './route-rules.js';

/**
 * Works out every route's rules at boot, and puts one guard before all others and one after them. A guard
 * registered in the usual ways could promise neither place.
 */
export function installGuards(
  limiter: Limiter,
  modules: ModulesContainer,
  config: ApplicationConfig,
  { rules = [] }: RateLimitModuleOptions = {},
): RateLimitGuard {
  const routes: LimitedRoutes = new Map();
  const names = new Set<string>();
  for (const { metatype: controller } of [...modules.values()].flatMap((module) => [
    ...module.controllers.values(),
  ])) {
    if (!controller || routes.has(controller)) continue;
    let name = controller.name;
    while (names.has(name)) name += '+';
    names.add(name);

    const byHandler = new Map<object | string, Stages>();
    routes.set(controller, byHandler);
    const prototype = controller.prototype as Record<string, object>;
    for (const method of new MetadataScanner().getAllMethodNames(prototype)) {
      const handler = prototype[method]!;
      if (!Reflect.hasMetadata(PATH_METADATA, handler)) continue;
      const routeRules = rulesOfRoute(`${name}.${method}`, rules, controller, handler);
      if (routeRules.length === 0) continue;
      const stages = prepare(controller, handler, routeRules);
      byHandler.set(handler, stages).set(method, stages);
    }
  }
  const guard = new RateLimitGuard(limiter, routes);
  config.getGlobalGuards().unshift(guard);
  return guard;
}

function prepare(controller: object, handler: object, rules: RouteRule[]): Stages {
  const afterAuth = rules.filter(({ isAfterAuth }) => isAfterAuth);
  const guards = (Reflect.getMetadata(GUARDS_METADATA, handler) as unknown[] | undefined) ?? [];
  const needsLastGuard = rules.some(({ isAfterAuth, mayReadUserEarly }) => isAfterAuth || mayReadUserEarly);
  if (needsLastGuard && !guards.includes(afterAuthGuard)) {
    Reflect.defineMetadata(GUARDS_METADATA, [...guards, afterAuthGuard], handler);
  }
  documentRefusal(controller, handler);
  return { beforeAuth: rules.filter(({ isAfterAuth }) => !isAfterAuth), afterAuth };
}
