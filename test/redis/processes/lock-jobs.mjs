import { once } from 'node:events';
import { readFile, writeFile } from 'node:fs/promises';

/** Appends each owner's token to a file by reading and rewriting it, which loses lines unless owners take turns. */
export async function appendTokens(service, { file, callers, rounds }) {
  const append = async ({ fencingToken }) =>
    writeFile(file, `${await readFile(file, 'utf8')}${fencingToken}\n`);
  async function caller() {
    for (let round = 0; round < rounds; round++) await service('LockService').withLock('file', {}, append);
  }
  await Promise.all(Array.from({ length: callers }, caller));
}

let outcome;

/** Resolves to the token once the work has begun. The work ends when its signal fires. */
export function hold(service, { name, ttl }) {
  return new Promise((resolve) => {
    outcome = service('LockService')
      .withLock(name, { ttl }, ({ signal, fencingToken }) => (resolve(fencingToken), once(signal, 'abort')))
      .catch((error) => error.code);
  });
}

export const outcomeOfHold = () => outcome;
