import { Agent, request } from 'node:http';
import { text } from 'node:stream/consumers';
import fc from 'fast-check';
import { damagedCatalogs, FLAT_CSV } from './catalogs.js';
import { type Existing, Raw, someOf, spoil, toJson, valuesOf, wrongValue } from './values.js';

export interface Request {
  method: string;
  path: string;
  headers: Record<string, string>;
  body?: string | Buffer;
}

const HANG_MS = 20_000;
const agent = new Agent({ keepAlive: true });

const STRAY_HEADERS = [
  ...[
    'text/plain',
    'application/xml',
    'multipart/form-data',
    'application/json; charset=utf-16',
    ';',
    '',
  ].map((type) => ({ 'content-type': type })),
  ...['*', '"', 'W/"a", "b"'].flatMap((tag) => [{ 'if-none-match': tag }, { 'if-match': tag }]),
  ...['', 'nobody', 'shopper:ann'].map((id) => ({ 'x-visitor-id': id })),
  ...['', '::', '999.1.1.1', 'fe80::1%a', 'a, b'].map((address) => ({ 'x-shopper-address': address })),
  ...['', 'Bearer', 'Bearer a.b.c', 'Bearer e30.e30.', 'Basic ÿ'].map((authorization) => ({
    authorization,
    'x-forwarded-for': '203.0.113.2',
  })),
  { 'content-encoding': 'gzip' },
  { 'x-request-id': 'ÿ"<>' },
];
const STRAY_PARAMETERS = [
  '__proto__=a',
  'constructor=a',
  'a[b]=c',
  '=',
  '%',
  'map.__proto__=a',
  'map.constructor=a',
];

/** Requests for one operation of the document. Plain ones are ordinary; of the others, half are spoilt. */
export function requestsFor(operation, existing: Existing, isPlain: boolean): fc.Arbitrary<Request> {
  const resource = /([^/]+)\/\{/.exec(operation.path)?.[1] ?? '';
  const parametersIn = (place: string) => {
    const all = operation.parameters.filter((parameter) => parameter.in === place);
    return someOf(
      Object.fromEntries(
        all.map(({ name, schema }) => [name, valuesOf(schema, existing, isPlain, name, resource)]),
      ),
      all.filter(({ required }) => required).map(({ name }) => name),
    );
  };
  const content = operation.requestBody?.content;
  const schema = content?.['application/json']?.schema;
  const file = isPlain ? fc.constant(Buffer.from(FLAT_CSV)) : damagedCatalogs;
  const parts = fc.record({
    path: parametersIn('path'),
    query: parametersIn('query'),
    header: parametersIn('header'),
    ...(content && { body: schema ? valuesOf(schema, existing, isPlain) : file }),
  });
  const allowed = parts.map((each) => toRequest(operation, each));
  if (isPlain) return allowed;

  const withWrongValue = fc
    .tuple(parts, fc.nat(), fc.array(fc.nat(), { minLength: 1, maxLength: 4 }), wrongValue)
    .map(([each, pick, place, wrong]) => {
      const filled = Object.keys(each).filter(
        (key) => !Buffer.isBuffer(each[key]) && Object.keys(each[key]).length,
      );
      const key = filled[pick % filled.length];
      return toRequest(operation, key ? { ...each, [key]: spoil(each[key], place, wrong) } : each);
    });
  const withWrongEnvelope = allowed.chain((sent) => {
    const [, query] = sent.path.split('?');
    return fc.oneof(
      fc.constantFrom(...STRAY_HEADERS).map((stray) => ({ ...sent, headers: { ...sent.headers, ...stray } })),
      fc.constantFrom(...STRAY_PARAMETERS).map((stray) => ({ ...sent, path: `${sent.path}&${stray}` })),
      fc.constant({ ...sent, path: `${sent.path}&${query}` }),
      fc
        .oneof(wrongValue.map(toJson), fc.constant(sent.body?.slice(0, -1)))
        .map((body) => ({ ...sent, body })),
    );
  });
  return fc.oneof(allowed, allowed, withWrongValue, withWrongEnvelope);
}

function toRequest(operation, { path, query, header, body }: any): Request {
  const pairs = Object.entries(query).flatMap(([name, value]) =>
    [value].flat().map((each) => `${name}=${escaped(each)}`),
  );
  const headers = Object.entries(header).map(([name, value]) => [
    name.toLowerCase(),
    asText(value).replaceAll(/[^ -~]/g, 'é'),
  ]);
  // An empty segment would make it another route's path.
  const filledPath = operation.path.replaceAll(/\{(\w+)\}/g, (_, name) => escaped(path[name]) || '%20');
  return {
    method: operation.method,
    path: `${filledPath}?${pairs.join('&')}`,
    headers: { 'content-type': 'application/json', ...Object.fromEntries(headers) },
    body: body === undefined || Buffer.isBuffer(body) ? body : toJson(body),
  };
}

const asText = (value: unknown) => (typeof value === 'string' ? value : toJson(value));

function escaped(value: unknown): string {
  if (value instanceof Raw && value.text.startsWith('%')) return value.text;
  return asText(value).replaceAll(/./gsu, (char) =>
    /\p{Surrogate}/u.test(char) ? '%ED%A0%BD' : encodeURIComponent(char),
  );
}

/** Unlike `fetch`, this sends a path as it is, and a body with any method. */
export function send(url: string, { method, path, headers, body = '' }: Request) {
  return new Promise<{ status: number; type: string; text: string }>((resolve, reject) => {
    const length = { 'content-length': Buffer.byteLength(body) };
    const signal = AbortSignal.timeout(HANG_MS);
    request(url, { method, path, headers: { ...headers, ...length }, agent, signal }, (reply) => {
      const type = reply.headers['content-type'] ?? '';
      text(reply).then((all) => resolve({ status: reply.statusCode!, type, text: all }), reject);
    })
      .on('error', reject)
      .end(Buffer.from(body));
  });
}
