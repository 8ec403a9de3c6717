import { defineListQueue } from '../../../dist/libs/redis/src/index.js';

/** Resolves once `count` jobs are in hand. They never end. */
export function hold(service, { rules, count }) {
  return new Promise((resolve) => {
    service('ListQueueService').consume(defineListQueue('orders', rules), {}, () => {
      if (--count === 0) resolve();
      return new Promise(() => {});
    });
  });
}

/** The job 'poison' kills this process, along with every job that started in the same turn. */
export async function dieOfPoison(service, { rules }) {
  service('ListQueueService').consume(defineListQueue('orders', rules), {}, async (payload) => {
    if (payload === 'poison') process.kill(process.pid, 'SIGKILL');
  });
}
