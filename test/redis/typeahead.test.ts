import { indexWords, queryWords, TypeaheadService } from '@hotshelf/redis';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { startRedis } from '../support/redis.js';
import { deployment, inspect, startReplica } from './support.js';

async function start(options = deployment({ timeout: '5s' })) {
  const typeahead = (await startReplica(options)).app.get(TypeaheadService);
  const client = inspect();
  const key = (part: string) => `${options.namespace}:typeahead:{i}|${part}`;
  return {
    typeahead,
    client,
    key,
    keys: async () => (await client.keys(key('*'))).sort(),
    put: (id: string, text: string | null, version = 1) => typeahead.write('i', [{ id, version, text }]),
    weigh: (id: string, weight: number) => typeahead.setWeights('i', [{ id, weight }]),
    find: async (query: string) => (await typeahead.search('i', query)).ids,
  };
}

const numbered = (length: number, text: (n: number) => string) =>
  Array.from({ length }, (_, n) => ({ id: String(n).padStart(4, '0'), version: 1, text: text(n) }));

type Model = Map<string, { version: number; words: string[] | undefined; weight: number }>;
const byBytes = (a: string, b: string) => Buffer.compare(Buffer.from(a), Buffer.from(b));

function bruteForce(model: Model, query: string) {
  const items = [...model].map(([id, { words = [], weight }]) => ({ id, words, weight }));
  const count = (prefix: string) =>
    items.flatMap(({ words }) => words).filter((word) => word.startsWith(prefix)).length;
  const prefixes = queryWords(query).sort();
  const [rarest] = prefixes.toSorted((a, b) => count(a) - count(b));
  if (rarest === undefined) return [];
  const tieKey = ({ id, words, weight }: (typeof items)[number]) =>
    weight > 0 ? id : `${words.filter((word) => word.startsWith(rarest)).sort(byBytes)[0]} ${id}`;
  return items
    .filter(({ words }) => prefixes.every((prefix) => words.some((word) => word.startsWith(prefix))))
    .sort((a, b) => b.weight - a.weight || byBytes(tieKey(a), tieKey(b)))
    .map(({ id }) => id);
}

it('answers as a brute-force search does, after any writes, removals and weights', async () => {
  const { typeahead } = await start();
  const text = (maxLength: number) =>
    fc.string({ unit: fc.constantFrom(...Array.from("aaabbÁя蓝𠮷1  -'")), maxLength, size: 'max' });
  const id = fc.constantFrom('1', '10', '2', 'a b', ' ', '\0', '{"é}', 'removed');
  const item = fc.record({ id, version: fc.nat(6), text: fc.option(text(14)) });
  const weight = fc.record({ id, weight: fc.constantFrom(0, 1, 1, 2, 0.3, 0.1 + 0.2, 1e-310, 1e300) });
  const step = fc.record({
    items: fc.array(item, { maxLength: 6 }),
    weights: fc.array(weight, { maxLength: 4 }),
    queries: fc.array(fc.tuple(text(4), fc.integer({ min: 1, max: 6 })), { minLength: 8 }),
  });
  await fc.assert(
    fc.asyncProperty(fc.array(step, { minLength: 4 }), async (steps) => {
      const model: Model = new Map();
      await typeahead.clear('i');
      for (const { items, weights, queries } of steps) {
        await typeahead.write('i', items);
        for (const next of items) {
          const { version, weight: kept } = model.get(next.id) ?? { version: -1, weight: 0 };
          if (next.text === null && next.version >= version)
            model.set(next.id, { version: next.version, words: undefined, weight: 0 });
          else if (next.text !== null && next.version > version)
            model.set(next.id, { version: next.version, words: indexWords(next.text), weight: kept });
        }
        await typeahead.setWeights('i', weights);
        for (const next of weights) if (model.get(next.id)?.words) model.get(next.id)!.weight = next.weight;

        expect(
          await Promise.all(queries.map(([query, limit]) => typeahead.search('i', query, { limit }))),
        ).toEqual(
          queries.map(([query, limit]) => ({
            ids: bruteForce(model, query).slice(0, limit),
            complete: true,
          })),
        );
        expect(await typeahead.size('i')).toBe([...model.values()].filter(({ words }) => words).length);
      }
    }),
    { seed: 6, numRuns: 60 },
  );
});

it('changes only the order of matches when a weight rises and falls', async () => {
  const { put, weigh, find } = await start();
  await Promise.all([put('a', 'Banana'), put('b', 'Red Band'), put('c', 'Banjo'), put('d', 'Reed')]);
  const answers = () => Promise.all(['b', 'ban', 'band', 're'].map(async (q) => (await find(q)).join('')));
  expect(await answers()).toEqual(['abc', 'abc', 'b', 'bd']);
  await weigh('c', 5);
  expect(await answers()).toEqual(['cab', 'cab', 'b', 'bd']);
  await weigh('c', 0);
  expect(await answers()).toEqual(['abc', 'abc', 'b', 'bd']);
});

it('finds the heaviest of thousands of matches, and says when several words needed too many', async () => {
  const { typeahead, weigh, find } = await start();
  await typeahead.write(
    'i',
    numbered(2001, (n) => (n < 1000 ? 'red hat' : n < 2000 ? 'blue sock' : 'red sock rz')),
  );
  expect(await typeahead.search('i', 'red sock')).toEqual({ ids: [], complete: false });
  expect(await typeahead.search('i', 'hat blue')).toEqual({ ids: [], complete: true });
  expect(await typeahead.search('i', 'red sock rz')).toEqual({ ids: ['2000'], complete: true });
  await weigh('2000', 1);
  expect(await typeahead.search('i', 'sock red')).toEqual({ ids: ['2000'], complete: false });
  expect((await find('r')).slice(0, 3)).toEqual(['2000', '0000', '0001']);
});

it('leaves nothing behind after renames and removals, but tombstones that expire', async () => {
  const { typeahead, client, key, keys } = await start();
  const items = numbered(300, (n) => `Łóżko ${n} 无线蓝牙耳机`);
  const weights = items.map(({ id }, n) => ({ id, weight: 300 - n }));
  const change = (version: number, text: string | null) =>
    typeahead.write(
      'i',
      items.map(({ id }) => ({ id, version, text })),
    );
  await typeahead.write('i', items);
  await typeahead.setWeights('i', weights);
  await change(2, 'ab');
  expect(await typeahead.heaviest('i', 1000)).toEqual(weights);
  expect([await client.zcard(key('by-word')), await client.zcard(key('by-weight'))]).toEqual([300, 600]);
  await change(3, null);
  expect(await keys()).toEqual([key('tombstones')]);
  expect(await client.pttl(key('tombstones'))).toBeGreaterThan(600_000);
});

it('remembers a removal while later ones start a new set of tombstones', async () => {
  const { client, key, put, find } = await start();
  await put('a', null, 2);
  await client.pexpire(key('tombstones'), 500_000);
  await put('b', null, 2);
  await Promise.all([put('a', 'late'), put('b', 'late')]);
  expect(await find('late')).toEqual([]);
  expect(await client.pttl(key('tombstones'))).toBeGreaterThan(600_000);
});

it.each(['items', 'by-word', 'weights', 'by-weight', 'sizes'])(
  'has no size once its %s key is lost, whatever is written afterwards',
  async (part) => {
    const { typeahead, client, key, put, weigh } = await start();
    await typeahead.clear('i');
    await put('a', 'one');
    await weigh('a', 1);
    expect(await typeahead.size('i')).toBe(1);
    await client.del(key(part));
    await put('b', 'two');
    await weigh('b', 1);
    expect(await typeahead.size('i')).toBeUndefined();
  },
);

it('refuses bad arguments by name, before it writes anything', async () => {
  const { typeahead, keys, put, weigh } = await start();
  const tooLong = numbered(200, (n) => 'a'.repeat(n === 199 ? 4001 : 1));
  await expect(typeahead.write('i', tooLong)).rejects.toThrow(
    'text of "0199" must be a whole number from 0 to 4000',
  );
  await expect(put('a', 'x', 1.5)).rejects.toThrow('The version of "a"');
  await expect(put('\ud800', 'x')).rejects.toThrow('surrogate');
  for (const weight of [-1, NaN, Infinity]) await expect(weigh('a', weight)).rejects.toThrow('weight of "a"');
  await expect(typeahead.search('i', 'a', { limit: 101 })).rejects.toThrow('from 1 to 100');
  expect(await keys()).toEqual([]);
});

it('rejects while Redis is down', async () => {
  const server = await startRedis();
  const { find, put } = await start(deployment({ url: server.url }));
  await server.stop();
  await expect(find('a')).rejects.toMatchObject({ code: 'REDIS_UNAVAILABLE' });
  await expect(put('a', 'a')).rejects.toMatchObject({ code: 'REDIS_UNAVAILABLE' });
});
