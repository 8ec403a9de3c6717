import { EventEmitter } from 'node:events';
import { types } from 'node:util';
import { HotshelfError } from '../core/errors.js';
import { describeClass } from './classes.js';
import { hidesState } from './value-shape.js';

const MAX_DEPTH = 32;

/**
 * Arguments as text that differs whenever they do: in type, value or the order of fields (which is the
 * meaning of an ORM's `order` option).
 */
export function argumentKey(args: readonly unknown[], method: string): string {
  return describeAll(args, method, 0);
}

function describeAll(values: Iterable<unknown>, method: string, depth: number): string {
  let text = '';
  for (const value of values) text += (text && ',') + describe(value, method, depth);
  return text;
}

function describe(value: unknown, method: string, depth: number): string {
  switch (typeof value) {
    case 'string':
      return `${value.length}'${value}`;
    case 'bigint':
      return `${value}n`;
    case 'number':
      return Object.is(value, -0) ? '-0' : String(value);
    case 'boolean':
    case 'undefined':
      return String(value);
    case 'object':
      return value === null ? 'null' : describeObject(value, method, depth + 1);
    default: {
      // TypeORM's operators are marked with a registered symbol, which is the same in every process.
      const name = typeof value === 'symbol' ? Symbol.keyFor(value) : undefined;
      if (name === undefined) throw unsafe(method, `a ${typeof value}`);
      return `Symbol<${describe(name, method, depth)}>`;
    }
  }
}

function describeObject(value: object, method: string, depth: number): string {
  if (depth > MAX_DEPTH) throw unsafe(method, `a cycle, or more than ${MAX_DEPTH} levels`);
  if (Array.isArray(value)) return `[${describeAll(value, method, depth)}]`;
  if (types.isUint8Array(value)) return `${value.constructor.name}<${Buffer.from(value).toString('base64')}>`;
  if (value instanceof EventEmitter) throw unsafe(method, 'a request, a response or a stream');
  if (hidesState(value) || Object.getOwnPropertySymbols(value).length > 0) {
    throw unsafe(method, `an instance of ${value.constructor.name} with state outside its public fields`);
  }
  if (types.isDate(value)) return `Date<${value.getTime()}>`;
  if (types.isRegExp(value)) return `RegExp<${describe(String(value), method, depth)}>`;

  const prototype = Object.getPrototypeOf(value) as object | null;
  if (prototype && !Object.hasOwn(prototype, 'constructor') && Object.keys(prototype).length > 0)
    throw unsafe(method, 'inherited fields');
  const type = prototype === null || prototype === Object.prototype ? '' : describeClass(prototype).id;
  const members =
    types.isMap(value) || types.isSet(value)
      ? value
      : Object.getOwnPropertyNames(value).flatMap((name) => [name, Reflect.get(value, name) as unknown]);
  return `${type}{${describeAll(members, method, depth)}}`;
}

function unsafe(method: string, what: string): HotshelfError {
  return new HotshelfError(
    'CACHE_UNSAFE_KEY',
    `@Cached cannot make a key for ${method}: its arguments hold ${what}. Give it a key function that names everything the result depends on.`,
  );
}
