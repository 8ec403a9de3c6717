import { Redis } from 'ioredis';
import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Pool } from 'pg';
import { queryWords, TrendingService, TypeaheadService } from '../../libs/redis/src/index.js';
import { seededRandom } from '../../test/support/seeded-random.mjs';
import type { Comparison, Contender } from '../harness/comparison.js';
import { startHotshelf } from '../harness/hotshelf.js';
import { liveCopy } from './live-copy.js';
import type { Scenario } from './scenario.js';
import { callShop, currentShop, postgresPool, type Shop } from '../shop/shop.js';

const LIMIT = 10;
const VIEWED_PRODUCTS = 2000;
const QUERIES = 10_000;
const CHECKED_QUERIES = 48;
const TITLES_PER_CALL = 1000;
const TEXTBOOK_KEY = 'textbook:titles';

type Search = (query: string) => Promise<string[]>;

let connections: Pool | undefined;
const pool = (): Pool => (connections ??= postgresPool());

/** With a plan for each query, Postgres walks the weights for a common prefix and the words for a rare one. */
function searchPostgres(): Search {
  const planning = postgresPool();
  planning.options.options = '-c plan_cache_mode=force_custom_plan -c jit=off';
  return async (query) => {
    const { rows } = await planning.query<{ id: string }>({
      name: 'suggest',
      text: `SELECT id FROM bench_suggestions WHERE words @@ $1::tsquery ORDER BY weight DESC LIMIT ${LIMIT}`,
      values: [tsquery(query)],
    });
    return rows.map(({ id }) => id);
  };
}

function tsquery(query: string): string {
  return queryWords(query)
    .map((word) => `${word}:*`)
    .join(' & ');
}

/** When the index gives up, this pays for asking Postgres too. */
async function searchHotshelf(shop: Shop): Promise<Search> {
  const app = await startHotshelf({ url: shop.redisUrl, namespace: shop.namespace, timeout: '30s' });
  const [typeahead, copy, fallBack] = [
    app.get(TypeaheadService),
    await liveCopy('suggestions'),
    searchPostgres(),
  ];
  return async (query) => {
    const { ids, complete } = await typeahead.search(copy, query, { limit: LIMIT });
    return complete ? ids : fallBack(query);
  };
}

async function searchRest(query: string): Promise<string[]> {
  const path = `/v1/search/suggest?q=${encodeURIComponent(query)}`;
  return (await callShop<{ items: { id: string }[] }>(path)).items.map(({ id }) => id);
}

/** The alphabet's first titles that start with the query: an easier question, so its answers are not compared. */
function searchTextbook(shop: Shop): Search {
  const redis = new Redis(shop.redisUrl, { enableAutoPipelining: true });
  return (query) => redis.zrangebylex(TEXTBOOK_KEY, `[${query}`, `(${query}~`, 'LIMIT', 0, LIMIT);
}

/** One to six letters of a word from a real title, sometimes after a whole word from the same title. */
async function typedQueries(twoWordShare: number): Promise<string[]> {
  const { rows } = await pool().query<{ title: string }>(
    `SELECT title FROM products ORDER BY serial LIMIT ${QUERIES}`,
  );
  const random = seededRandom(11);
  return rows.map(({ title }, index) => {
    const [, first, second] = title.split(' ');
    const typed = second!.slice(0, 1 + (index % 6));
    return random() < twoWordShare ? `${first} ${typed}` : typed;
  });
}

/** Ties may go either way, so two answers agree when their matches have the same weights. */
async function weightsOfMatches(query: string, ids: string[]): Promise<number[]> {
  const { rows } = await pool().query<{ weight: number }>(
    `SELECT weight FROM unnest($1::uuid[]) WITH ORDINALITY AS given (id, place) JOIN bench_suggestions USING (id)
     WHERE ts_match_vq(words, $2::tsquery) ORDER BY place`,
    [ids, tsquery(query)],
  );
  return rows.map(({ weight }) => weight);
}

function comparison(title: string, twoWordShare: number): Comparison {
  const contender =
    (start: (shop: Shop) => Search | Promise<Search>, agrees?: 'in weights' | 'in count'): Contender =>
    async () => {
      const [search, queries] = [await start(currentShop()), await typedQueries(twoWordShare)];
      const expected = searchPostgres();
      for (const query of agrees ? queries.slice(0, CHECKED_QUERIES) : []) {
        const ours = await weightsOfMatches(query, await search(query));
        const theirs = await weightsOfMatches(query, await expected(query));
        assert.equal(ours.length, theirs.length, `The count of matches for "${query}"`);
        if (agrees === 'in weights') assert.deepEqual(ours, theirs, `The weights for "${query}"`);
      }
      let emptyAnswers = 0;
      return {
        operate: async (index) => {
          if ((await search(queries[index % queries.length]!)).length === 0) emptyAnswers++;
        },
        verify: () => assert.ok(!agrees || emptyAnswers === 0, 'A query from a title found nothing'),
      };
    };
  return {
    title,
    callers: 64,
    target: 10,
    against: 'Postgres',
    contenders: {
      Hotshelf: contender(searchHotshelf, 'in weights'),
      Postgres: contender(searchPostgres, 'in weights'),
      'Textbook recipe': contender(searchTextbook),
      // What the route takes from the catalog's list is not in the order of weights.
      'Over REST': contender(() => searchRest, twoWordShare > 0 ? 'in count' : 'in weights'),
    },
  };
}

/** Gives some products views, and waits until the service has made weights of them. */
async function viewProducts(shop: Shop): Promise<void> {
  const app = await startHotshelf({ url: shop.redisUrl, namespace: shop.namespace, timeout: '30s' });
  const board = app.get(TrendingService).board({ name: 'suggestions' });
  const { rows } = await pool().query<{ id: string }>(
    `SELECT id FROM products ORDER BY id LIMIT ${VIEWED_PRODUCTS}`,
  );
  // Few enough views that none fades to the next whole number during a run.
  const viewed = rows.map(({ id }, rank) => ({ id, weight: 1 + Math.floor(4 / (1 + rank / 100)) }));
  await Promise.all(viewed.map(({ id, weight }) => board.record(id, { weight })));
  const copy = await liveCopy('suggestions');
  while ((await app.get(TypeaheadService).heaviest(copy, viewed.length)).length < viewed.length)
    await sleep(100);
  await app.close();
  await pool().query(
    `UPDATE bench_suggestions SET weight = viewed.weight
     FROM json_to_recordset($1) AS viewed (id uuid, weight int) WHERE bench_suggestions.id = viewed.id`,
    [JSON.stringify(viewed)],
  );
}

async function loadTextbook(shop: Shop): Promise<void> {
  const redis = new Redis(shop.redisUrl);
  const { rows } = await pool().query<{ entry: string }>(`SELECT title || ':' || id AS entry FROM products`);
  for (let start = 0; start < rows.length; start += TITLES_PER_CALL) {
    const entries = rows.slice(start, start + TITLES_PER_CALL).flatMap(({ entry }) => [0, entry]);
    await redis.zadd(TEXTBOOK_KEY, ...entries);
  }
  redis.disconnect();
}

export const typeahead: Scenario = {
  async prepare(shop) {
    await pool().query(`
      CREATE TABLE bench_suggestions AS SELECT id, words, 0 AS weight FROM listings;
      ALTER TABLE bench_suggestions ADD PRIMARY KEY (id), ALTER words SET STATISTICS 1000;
      CREATE INDEX ON bench_suggestions USING gin (words);
      CREATE INDEX ON bench_suggestions (weight DESC)`);
    await loadTextbook(shop);
    await viewProducts(shop);
    await pool().query('VACUUM ANALYZE bench_suggestions');
  },
  comparisons: [
    comparison('Typeahead, 1 to 6 letters', 0),
    comparison('Typeahead, a quarter with two words', 0.25),
  ],
  footprint: ({ products }) => ({ name: 'Typeahead', pattern: 'typeahead:*', items: products }),
};
