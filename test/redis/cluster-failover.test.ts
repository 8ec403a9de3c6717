import { expect, it, onTestFinished } from 'vitest';
import { Child } from '../../tools/servers/child.js';
import { findRedis } from '../../tools/servers/installed.js';
import { freePort, LOOPBACK } from '../../tools/servers/ports.js';
import { pingRedis } from '../../tools/servers/redis.js';
import { deployment, eventually, inspect, scratchFolder, startReplica } from './support.js';

// Undefined where Redis runs in Docker, whose nodes could not reach each other on loopback.
const program = findRedis();

async function startNode() {
  const [port, busPort] = [await freePort(), await freePort()];
  const settings = `--bind ${LOOPBACK} --port ${port} --cluster-port ${busPort} --cluster-enabled yes --cluster-announce-ip ${LOOPBACK} --repl-diskless-sync-delay 0`;
  const child = new Child([program!, ...settings.split(' ')], { name: 'Redis', cwd: scratchFolder() });
  onTestFinished(() => child.stop());
  const url = `redis://${LOOPBACK}:${port}`;
  await child.ready(() => pingRedis(url));
  const client = inspect(url);
  const runId = /run_id:(\w+)/.exec(await client.info('server'))![1];
  return { port, busPort, runId, cluster: (...args: (string | number)[]) => client.call('CLUSTER', ...args) };
}

it.skipIf(!program)('an idle process notices a Cluster failover that breaks no connection', async () => {
  const [master, replica] = [await startNode(), await startNode()];
  await master.cluster('ADDSLOTSRANGE', 0, 16_383);
  await replica.cluster('MEET', LOOPBACK, master.port, master.busPort);
  await eventually(async () => replica.cluster('REPLICATE', String(await master.cluster('MYID'))));
  for (const node of [master, replica])
    await eventually(async () => expect(await node.cluster('INFO')).toContain('cluster_state:ok'));

  const { redis } = await startReplica(
    deployment({ url: { cluster: [{ host: LOOPBACK, port: master.port }] } }),
  );
  await eventually(async () => expect(await redis.state.incarnation()).toBe(master.runId));
  await replica.cluster('FAILOVER', 'TAKEOVER');
  await eventually(async () => expect(await redis.state.incarnation()).toBe(replica.runId));
});
