import { types } from 'node:util';
import { deserialize, serialize } from 'node:v8';
import { HotshelfError } from '../core/errors.js';
import { describeClass } from './classes.js';

/** Deeper data, which may be a cycle, takes the slower encoding. */
const MAX_PLAIN_DEPTH = 32;

/** Whether `JSON.parse(JSON.stringify(value))` gives an equal value. */
export function isPlain(value: unknown, depth = 0): boolean {
  if (typeof value === 'string' || typeof value === 'boolean' || value === null) return true;
  if (typeof value === 'number') return Number.isFinite(value) && !Object.is(value, -0);
  if (typeof value !== 'object' || depth > MAX_PLAIN_DEPTH) return false;

  const prototype: unknown = Object.getPrototypeOf(value);
  if (prototype === Array.prototype && Object.keys(value).length === (value as unknown[]).length) {
    for (const item of value as unknown[]) if (!isPlain(item, depth + 1)) return false;
  } else if (prototype === Object.prototype) {
    for (const name in value) if (!isPlain((value as Record<string, unknown>)[name], depth + 1)) return false;
  } else {
    return false;
  }
  return true;
}

/** What a structured clone restores by itself: Node's own built-ins, which are not the globals of a Jest test. */
const CLONED_PROTOTYPES = new Set<unknown>(
  [{}, [], new Map(), new Set(), new Date(), /./].map((sample) =>
    Object.getPrototypeOf(deserialize(serialize(sample))),
  ),
);

/** The objects within `value` whose prototype a structured clone would lose. Throws on what it would damage. */
export function instancesIn(value: unknown, key: string): object[] {
  const instances: object[] = [];
  const seen = new Set<unknown>();
  const pending: [value: unknown, path: string][] = [[value, 'value']];

  for (const [item, path] of pending) {
    const refuse = (what: string): never => {
      throw new HotshelfError(
        'CACHE_UNSUPPORTED_VALUE',
        `The result for ${JSON.stringify(key)} cannot be cached: ${path} is ${what}. Leave that field out, or convert it to plain data such as a string.`,
      );
    };
    if (typeof item === 'function' || typeof item === 'symbol') refuse(`a ${typeof item}`);
    if (typeof item !== 'object' || item === null || seen.has(item)) continue;
    if (ArrayBuffer.isView(item) || types.isArrayBuffer(item)) continue;
    seen.add(item);

    const prototype = Object.getPrototypeOf(item) as object | null;
    if (types.isProxy(item)) refuse('a Proxy');
    if (!CLONED_PROTOTYPES.has(prototype)) {
      if (hidesState(item))
        refuse(`an instance of ${item.constructor.name}, whose state is not in public fields`);
      instances.push(item);
    }
    if (types.isMap(item) || types.isSet(item)) {
      for (const member of item) pending.push([member, `${path}[…]`]);
    }
    for (const [name, field] of Object.entries(item)) pending.push([field, `${path}.${name}`]);
  }
  return instances;
}

/** Whether an object has state that neither its public fields nor its members show. */
export function hidesState(item: object): boolean {
  const prototype = Object.getPrototypeOf(item) as object | null;
  if (prototype === null) return false;
  if (describeClass(prototype).hasPrivateFields) return true;
  if (Array.isArray(item) || types.isRegExp(item)) return false;
  if (types.isMap(item) || types.isSet(item) || types.isDate(item)) return Object.keys(item).length > 0;
  return Object.prototype.toString.call(item) !== '[object Object]';
}
