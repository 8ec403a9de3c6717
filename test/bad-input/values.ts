import fc from 'fast-check';

/** The values that really exist for a parameter or property, given its name and its parent's. */
export type Existing = (name: string, parent: string) => unknown[];

const AWKWARD_TEXT = [
  '__proto__ constructor toString null NaN 0 -1 1e3 . .. >'.split(' '),
  ["'; DROP TABLE products; --", '%', '_', '\\', '"', '$1', "a:* & !'", '{a}', '}{', '*', '[a', 'a/b?c#d'],
  ['<script>alert(1)</script>', '=1+1', 'a\r\nb', ' ', 'a > > b'],
  ['\u0001', '\u0301', '\u200b', '\u202e', '\uffff', '\u{10ffff}', 'İ', 'ß', 'ﷺ', '😀', 'עברית'],
].flat();
/** Each grows when it is encoded, normalised or put in lower case. */
const FILLERS = ['a', 'İ', 'ﷺ', '\u0958', '語', '"', '\u0001', 'a>', 'a '];
const DAYS = [
  '0000-01-01',
  '0001-01-01',
  '1969-12-31',
  '2000-01-01',
  '2028-02-29',
  '2999-12-31',
  '9999-12-31',
];

/** Stands in a JSON body for text that `JSON.stringify` cannot write. */
export class Raw {
  constructor(readonly text: string) {}
}

export const wrongValue = fc.oneof(
  { arbitrary: fc.constantFrom('\0', 'a\0b', '\ud83d', 'a\ude00'), weight: 3 },
  fc.constantFrom<unknown>(null, true, '', [], {}, [[]], [null], { a: 1 }, { length: 1e9 }, { toString: 1 }),
  fc.constantFrom(-1, 0.5, 2 ** 31, 2 ** 53, -(2 ** 63), 1e308, 5e-324),
  fc.constantFrom('0x10', 'Infinity', '9'.repeat(400), 'x'.repeat(5000)),
  fc.constantFrom('2027-02-30', '+275760-09-13T00:00:00Z', '2030-01-01T24:00:00Z', '2030-06-30T23:59:60Z'),
  fc.constantFrom(...AWKWARD_TEXT),
  fc
    .constantFrom('1e999', '-0', '{"__proto__":{"admin":1}}', '{"constructor":{"prototype":{}}}', '%ff', '%')
    .map((text) => new Raw(text)),
  fc.constant(new Raw('['.repeat(2000) + ']'.repeat(2000))),
);

/** Values that the schema allows: ordinary ones, ones that exist, and ones on its bounds or just past them. */
export function valuesOf(schema, existing: Existing, isPlain: boolean, name = '', parent = '') {
  const below = (inner, innerName = name, innerParent = parent) =>
    valuesOf(inner, existing, isPlain, innerName, innerParent);

  function generated(): fc.Arbitrary<unknown> {
    if (schema.enum) return fc.constantFrom(...schema.enum);
    switch (schema.type) {
      case 'boolean':
        return fc.boolean();
      case 'integer':
      case 'number':
        return numbers(schema, isPlain);
      case 'string':
        return texts(schema, isPlain);
      case 'array':
        return fc.array(below(schema.items), { minLength: schema.minItems ?? 0, maxLength: 3 });
      case 'object': {
        if (!schema.properties) {
          const keys = texts({ minLength: 1, maxLength: 255 }, isPlain);
          return fc.dictionary(keys, below(schema.additionalProperties, ''), { maxKeys: 2 });
        }
        const fields = Object.entries(schema.properties).map(([key, inner]) => [
          key,
          below(inner, key, name),
        ]);
        return someOf(Object.fromEntries(fields), schema.required ?? []);
      }
      default:
        throw new Error(`No values can be made for ${name}: ${JSON.stringify(schema)}. Add its type here.`);
    }
  }

  const real = schema.type === 'string' ? existing(name, parent) : [];
  return fc.oneof(
    { arbitrary: generated(), weight: real.length > 0 && isPlain ? 0 : 4 },
    ...(real.length > 0 ? [{ arbitrary: fc.constantFrom(...real), weight: 8 }] : []),
    // The first is the one that the test planted, and must not drown among those made since.
    ...(real.length > 0 && !isPlain ? [{ arbitrary: fc.constant(real[0]), weight: 5 }] : []),
    ...(schema.nullable ? [{ arbitrary: fc.constant(null), weight: 1 }] : []),
  );
}

/** The required fields and a few of the others: with all of them, one would nearly always be refused. */
export function someOf(fields: Record<string, fc.Arbitrary<unknown>>, required: string[]) {
  const others = Object.keys(fields).filter((key) => !required.includes(key));
  return fc
    .subarray(others, { maxLength: Math.min(3, others.length) })
    .chain((chosen) =>
      fc.record(Object.fromEntries([...required, ...chosen].map((key) => [key, fields[key]]))),
    );
}

function numbers({ type, minimum = -(2 ** 53), maximum = 2 ** 53 }, isPlain: boolean) {
  const small = fc.integer({
    min: Math.ceil(Math.max(minimum, -50)),
    max: Math.floor(Math.min(maximum, 5000)),
  });
  if (isPlain) return small;
  const bounds = fc.constantFrom(minimum, maximum, minimum, maximum, minimum - 1, maximum + 1);
  const fractions = type === 'number' ? [fc.double({ min: minimum, max: maximum, noNaN: true })] : [];
  return fc.oneof(small, bounds, ...fractions);
}

function texts({ format = '', minLength = 0, maxLength = 255 }, isPlain: boolean): fc.Arbitrary<string> {
  const days = isPlain ? fc.constant('2999-01-01') : fc.constantFrom(...DAYS);
  if (format === 'uuid') return fc.oneof(fc.uuid(), fc.constant('FFFFFFFF-FFFF-FFFF-FFFF-FFFFFFFFFFFF'));
  if (format === 'date') return days;
  if (format === 'date-time') {
    const times = fc.constantFrom('00:00:00Z', '23:59:59.999999999-23:59', '00:00:00.0001+23:59');
    return fc.tuple(days, times).map((parts) => parts.join('T'));
  }
  const word = fc.stringMatching(/^[a-z]{1,8}$/);
  if (isPlain) return word;
  const longest = Math.min(maxLength, 5000);
  const filled = fc
    .tuple(fc.constantFrom(...FILLERS), fc.constantFrom(longest, longest, longest >> 2, longest + 1))
    .map(([filler, length]) => ''.padEnd(length, filler));
  // Postgres compresses an index entry, so only varied text finds its size limit.
  const varied = fc
    .nat()
    .map((start) =>
      Array.from({ length: longest }, (_, n) =>
        String.fromCharCode(0x4e00 + ((start + n * n * 7919) % 20_000)),
      ).join(''),
    );
  return fc.oneof(
    word,
    fc.constantFrom(...AWKWARD_TEXT),
    fc.string({ unit: 'binary', minLength }),
    filled,
    varied,
  );
}

/** `value` with one of its parts, chosen by `place`, replaced by `wrong`. */
export function spoil(value: unknown, [step, ...place]: number[], wrong: unknown): unknown {
  const keys = typeof value === 'object' && value !== null ? Object.keys(value) : [];
  if (step === undefined || keys.length === 0) return wrong;
  const key = keys[step % keys.length];
  const copy = Array.isArray(value) ? [...value] : { ...(value as object) };
  return Object.assign(copy, { [key]: spoil(copy[key], place, wrong) });
}

export function toJson(value: unknown): string {
  if (value instanceof Raw) return value.text;
  if (Array.isArray(value)) return `[${value.map(toJson).join()}]`;
  if (typeof value !== 'object' || value === null) return JSON.stringify(value);
  return `{${Object.entries(value)
    .map(([key, inner]) => `${JSON.stringify(key)}:${toJson(inner)}`)
    .join()}}`;
}
