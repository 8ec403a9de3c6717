// Serves one stack. It sends its URL when it listens, then answers each message with its usage so far.
import { keepTicksFast } from '../../libs/platform/src/http/fast-ticks.js';
import { LOOPBACK } from '../../tools/servers/ports.js';
import { callShop } from '../shop/shop.js';
import type { Usage } from './servers.js';
import { type StackName, STACKS } from './stacks.js';

const [name, redisUrl] = process.argv.slice(2) as [StackName, string];
let loads = 0;
// Every stack gets this, or the one that happened to idle longest between its rounds would lose.
keepTicksFast();

// The shop stands in for a database, so every stack sends the very bytes that the shop does.
const app = await STACKS[name](redisUrl, async (handle) => {
  loads++;
  return JSON.stringify(await callShop(`/v1/products/${handle}`));
});
await app.listen(0, LOOPBACK);

process.on('message', () => {
  const { user, system } = process.cpuUsage();
  process.send!({ cpuUs: user + system, loads } satisfies Usage);
});
process.on('disconnect', () => process.exit());
process.send!(await app.getUrl());
