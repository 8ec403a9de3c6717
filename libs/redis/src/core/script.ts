import { createHash } from 'node:crypto';

interface ParameterTypes {
  key: string;
  keys: readonly string[];
  string: string | Buffer;
  strings: readonly (string | Buffer)[];
  number: number;
  numbers: readonly number[];
}

type Kind = keyof ParameterTypes;
export type Signature = Record<string, Kind>;
export type ScriptInput<S extends Signature> = { [Name in keyof S]: ParameterTypes[S[Name]] };
type Argument = string | Buffer | number;

export interface ScriptOptions {
  /** What it writes must not vanish, so it rejects with `REDIS_UNAVAILABLE` on a `state` Redis that may evict. */
  needsNoEviction?: boolean;
  /** It runs on a Redis that is out of memory. Only for a script whose data cannot grow. */
  allowOom?: boolean;
}

const NEXT_KEY = 'keyAt = keyAt + 1 $ = KEYS[keyAt]';
const NEXT_STRING = 'argAt = argAt + 1 $ = ARGV[argAt]';
const NEXT_NUMBER = 'argAt = argAt + 1 $ = tonumber(ARGV[argAt])';

/** Lua that reads one parameter into `$`. It is inlined, since a script builds its functions anew at each call. */
const READ: Record<Kind, string> = {
  key: NEXT_KEY,
  keys: listOf(NEXT_KEY),
  string: NEXT_STRING,
  strings: listOf(NEXT_STRING),
  number: NEXT_NUMBER,
  numbers: listOf(NEXT_NUMBER),
};

function listOf(readItem: string): string {
  return `argAt = argAt + 1 $ = {} for at = 1, tonumber(ARGV[argAt]) do ${readItem.replace('$', '$[at]')} end`;
}

/**
 * One atomic Redis operation. Its Lua is written for a single call, with each parameter as a typed local
 * and Redis's clock as `nowMs` and `nowUs`. The calls of one turn run as one script, each with its own reply.
 * The first parameter is a key, and on a Cluster the other keys must share its slot.
 */
export class Script<S extends Signature, Reply> {
  declare readonly reply: Reply;
  readonly source: string;
  readonly name: string;
  readonly #parameters: [name: string, kind: Kind][];

  constructor(
    signature: S,
    lua: string,
    readonly options: ScriptOptions,
  ) {
    this.#parameters = Object.entries(signature);
    this.source = (options.allowOom ? '#!lua flags=allow-oom\n' : '') + batched(signature, lua);
    this.name = `hotshelf_${createHash('sha1').update(this.source).digest('hex')}`;
  }

  firstKey(input: ScriptInput<S>): string {
    const value = input[this.#parameters[0]![0]] as string | string[];
    return typeof value === 'string' ? value : value[0]!;
  }

  /** The arguments of `EVAL` for a batch of calls. */
  encode(inputs: ScriptInput<S>[]): Argument[] {
    const keys: Argument[] = [0];
    const values: Argument[] = [inputs.length];
    for (const input of inputs) {
      for (const [name, kind] of this.#parameters) {
        const value = input[name] as Argument | Argument[];
        const target = kind === 'key' || kind === 'keys' ? keys : values;
        if (Array.isArray(value)) {
          values.push(value.length);
          for (const item of value) target.push(item);
        } else {
          target.push(value);
        }
      }
    }
    keys[0] = keys.length - 1;
    return keys.concat(values);
  }
}

/** `script({ counter: 'key', by: 'number' }).returning<number>(lua)` */
export function script<const S extends Signature>(
  signature: S,
  options: ScriptOptions = {},
): { returning<Reply>(lua: string): Script<S, Reply> } {
  return { returning: (lua) => new Script(signature, lua, options) };
}

const CLOCK = `
local time = redis.call('TIME')
local nowUs = time[1] * 1000000 + time[2]
local nowMs = math.floor(nowUs / 1000)`;

function batched(signature: Signature, lua: string): string {
  const inputs = Object.keys(signature).map((name) => `_${name}`);
  const reads = Object.values(signature).map((kind, index) => READ[kind].replaceAll('$', inputs[index]!));
  return `${/\bnow[MU]s\b/.test(lua) ? CLOCK : ''}
local redis, tonumber = redis, tonumber
local function run(${Object.keys(signature).join(', ')})
${lua}
end
local KEYS, ARGV, keyAt, argAt, replies = KEYS, ARGV, 0, 1, { false }
for i = 1, tonumber(ARGV[1]) do
  local ${inputs.join(', ')}
  ${reads.join('\n  ')}
  local ok, reply = pcall(run, ${inputs.join(', ')})
  if not ok and type(reply) ~= 'table' then reply = { err = tostring(reply) } end
  replies[i] = reply or false
end
return replies`;
}
