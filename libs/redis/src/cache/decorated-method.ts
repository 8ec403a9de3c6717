import { Inject, Optional } from '@nestjs/common';
import { HotshelfError } from '../core/errors.js';
import type { CacheBinder } from './cache-binder.js';

/** The property, and the injection token, through which an instance with decorated methods finds its cache. */
export const BINDER = Symbol('CacheBinder');

export interface Host {
  [BINDER]?: CacheBinder;
}

export type AsyncMethod = (...args: never[]) => Promise<unknown>;
export type Method = (this: Host, ...args: unknown[]) => Promise<unknown>;

/** Makes a decorator fail to compile unless `Option` can be called with `Args`. */
export type Accepting<Option, Args extends unknown[]> = Option extends (...args: Args) => unknown
  ? unknown
  : { error: "The function's parameters do not match the method" };

/** Replaces a method, keeping what the decorators below this one have recorded on it. */
export function wrapMethod(
  prototype: object,
  descriptor: PropertyDescriptor,
  wrap: (method: Method) => Method,
): void {
  const method = descriptor.value as Method;
  if (typeof prototype === 'function') {
    throw new HotshelfError(
      'INVALID_OPTION',
      `${prototype.name}.${method.name} is static, so it belongs to no application and has no cache. Make it a method of a provider.`,
    );
  }
  const wrapper = wrap(method);
  Object.defineProperties(wrapper, { name: { value: method.name }, length: { value: method.length } });
  for (const key of Reflect.getOwnMetadataKeys(method)) {
    Reflect.defineMetadata(key, Reflect.getOwnMetadata(key, method), wrapper);
  }
  descriptor.value = wrapper;

  if (BINDER in prototype) return;
  Object.defineProperty(prototype, BINDER, { value: undefined, writable: true });
  Inject(BINDER)(prototype, BINDER);
  Optional()(prototype, BINDER);
}
