import { appendFileSync, statSync } from 'node:fs';
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { seededRandom } from '../../support/seeded-random.mjs';

// The database is a folder of files, each a counter that is as large as the file is long. Appending and
// measuring are atomic, and every process sees them at once.
const count = (file) => statSync(file, { throwIfNoEntry: false })?.size ?? 0;
const increment = (file) => appendFileSync(file, '.');

export async function readColdKey(service, { folder, readers, loadMs }) {
  const load = () => (increment(`${folder}/loads`), sleep(loadMs, process.pid));
  const read = () => service('CacheService').getOrLoad('cold', load, { ttl: '5m' });
  return Promise.all(Array.from({ length: readers }, read));
}

let isRunning = true;

export async function stop() {
  isRunning = false;
}

/** Reads and writes at random. A read is stale if it lacks a write whose invalidation had returned before it. */
export async function readAndWrite(service, { folder, seed, keys, writesTo }) {
  const cache = service('CacheService');
  const random = seededRandom(seed);
  const pick = (items) => items[Math.floor(random() * items.length)];
  const totals = { reads: 0, loads: 0, writes: 0, stale: [] };
  // The short life keeps early refreshes and stale serving in play.
  const options = (key) => ({ ttl: key.endsWith('0') ? '60ms' : '5m', staleFor: '5m', tags: [`tag-${key}`] });

  async function load(key) {
    const version = count(`${folder}/${key}`);
    totals.loads++;
    if (random() < 0.5) await sleep(random() * 60);
    return version;
  }

  async function reader() {
    while (isRunning) {
      const key = pick(keys);
      const promised = count(`${folder}/${key}.invalidated`);
      const loadMany = async () => new Map([[key, await load(key)]]);
      const version =
        random() < 0.8
          ? await cache.getOrLoad(key, () => load(key), options(key))
          : (await cache.getOrLoadMany([key], loadMany, options(key)))[0];
      if (version < promised) totals.stale.push({ key, version, promised });
      if (++totals.reads % 8 === 0) await nextTurn();
    }
  }

  async function writer(key) {
    while (isRunning) {
      increment(`${folder}/${key}`);
      await cache.invalidate(random() < 0.5 ? { keys: [key] } : { tags: [`tag-${key}`] });
      increment(`${folder}/${key}.invalidated`);
      totals.writes++;
      await sleep(random() * 80);
    }
  }

  await Promise.all([...Array.from({ length: 8 }, reader), ...writesTo.map(writer)]);
  return totals;
}
