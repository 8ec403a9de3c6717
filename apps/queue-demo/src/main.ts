// npm run demo:queues [-- ORDERS]: one workload through four queues, on a Redis of its own.
import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { localRedis } from '../../../tools/servers/find.js';
import { freePort } from '../../../tools/servers/ports.js';
import { printTable } from '../../../tools/table.js';
import { QUEUES, type QueueKind } from './queues/index.js';
import { DELAY_MS, FEW_ORDERS, JOBS_IN_HAND, runTrials, type Cells } from './trials.js';

const MAX_ORDERS = 500_000;

const orderCount = Number(process.argv[2] ?? 50_000);
if (!Number.isInteger(orderCount) || orderCount < 1 || orderCount > MAX_ORDERS) {
  console.error(
    `The number of orders must be a whole number from 1 to ${MAX_ORDERS}, not "${process.argv[2]}".`,
  );
  process.exit(1);
}

const port = await freePort();
const server = localRedis({ folder: mkdtempSync(join(tmpdir(), 'hotshelf-demo-')), port, throwAway: true });
const rows: Cells[] = [];
try {
  await server.start();
  for (const kind of Object.keys(QUEUES) as QueueKind[]) {
    console.log(`Trying: ${kind}`);
    rows.push({ Queue: kind, ...(await runTrials(kind, server.url, orderCount)) });
  }
} finally {
  await server.discard();
}

printTable(
  Object.keys(rows[0]!),
  rows.map((row) => Object.values(row).map(String)),
);
console.log(`
Jobs/s           ${orderCount.toLocaleString('en')} order confirmations, two worker processes, until the queue is empty
Lost             of ${FEW_ORDERS} orders, with one that always fails and a worker killed in the middle of ${JOBS_IN_HAND}
Repeated         orders that were begun again after the kill: handlers must be safe to repeat
Dead-lettered    orders set aside for a person to look at
Second consumer  email and analytics each want all of ${FEW_ORDERS} orders
Replay           ${FEW_ORDERS} finished orders are asked for again
Delayed job      one order is to wait ${DELAY_MS} ms

docs/queues.md says when to use which.`);
