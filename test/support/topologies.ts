import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import calculateSlot from 'cluster-key-slot';
import { freePort, LOOPBACK } from '../../tools/servers/ports.js';
import { startNode, type NodeOptions, type RedisNode } from './redis-node.js';

export type { RedisNode };

export interface TopologyOptions extends NodeOptions {
  /** How long a node may be silent before the others replace it. Default: 1000. */
  failAfterMs?: number;
}

const SLOTS = 16_384;
const MASTER_NAME = 'shop';
const PATIENCE_MS = 45_000;

/** Repeats `check` until it passes. Global set-up cannot use Vitest's own waiting. */
async function until<T>(check: () => Promise<T>): Promise<T> {
  const deadline = performance.now() + PATIENCE_MS;
  for (;;) {
    try {
      return await check();
    } catch (error) {
      if (performance.now() > deadline) throw error;
      await sleep(50);
    }
  }
}

const times = <T>(count: number, start: () => Promise<T>) =>
  Promise.all(Array.from({ length: count }, start));

function urlOf(topology: string, nodes: RedisNode[], { tls, password }: NodeOptions) {
  const hosts = nodes.map(({ port }) => `${LOOPBACK}:${port}`).join();
  return `redis${tls ? 's' : ''}${topology}://${password ? `:${password}@` : ''}${hosts}`;
}

function startDataNode(options: NodeOptions, settings: string[] = []) {
  return startNode({
    ...options,
    settings: [
      'save ""',
      'appendonly yes',
      'appendfsync no',
      'repl-diskless-sync-delay 0',
      `masterauth "${options.password ?? ''}"`,
      ...settings,
      ...(options.settings ?? []),
    ],
  });
}

/** The answering nodes whose replication report matches. */
async function reporting(nodes: RedisNode[], pattern: RegExp) {
  const answering = nodes.filter((node) => node.isAnswering);
  const reports = await Promise.all(answering.map((node) => node.client.info('replication')));
  return answering.filter((_, index) => pattern.test(reports[index]!));
}

function dataNodes(nodes: RedisNode[]) {
  return {
    /** Every node that holds data, whatever its role or health. */
    nodes,
    masters: () => reporting(nodes, /^role:master/m),
    /** The replicas that are in step with a master. */
    replicas: () => reporting(nodes, /^master_link_status:up/m),
    discard: () => Promise.all(nodes.map((node) => node.discard())),
  };
}

/** One server, with the options of the other topologies. */
export async function startSingle(options: TopologyOptions = {}) {
  const nodes = [await startDataNode(options)];
  return { ...dataNodes(nodes), url: urlOf('', nodes, options) };
}

/** A master, its replica and three sentinels, until the test file ends. */
export async function startSentinel(options: TopologyOptions & { sentinelSettings?: string[] } = {}) {
  const { failAfterMs = 1000, password, sentinelSettings = [] } = options;
  const first = await startDataNode(options);
  const set = dataNodes([first, await startDataNode(options, [`replicaof ${LOOPBACK} ${first.port}`])]);
  await until(async () => assert.equal((await set.replicas()).length, 1));
  const settings = [
    `sentinel monitor ${MASTER_NAME} ${LOOPBACK} ${first.port} 2`,
    `sentinel down-after-milliseconds ${MASTER_NAME} ${failAfterMs}`,
    `sentinel failover-timeout ${MASTER_NAME} ${3 * failAfterMs}`,
    ...(password ? [`sentinel auth-pass ${MASTER_NAME} ${password}`] : []),
    ...sentinelSettings,
  ];
  const sentinels = await times(3, () => startNode({ ...options, settings }, ['--sentinel']));
  const answering = () => sentinels.filter((sentinel) => sentinel.isAnswering);
  const ask = (sentinel: RedisNode, question: string) =>
    sentinel.client.call('SENTINEL', question, MASTER_NAME);

  /** The node that all the sentinels name, once they agree. */
  const master = () =>
    until(async () => {
      const addresses = await Promise.all(answering().map((one) => ask(one, 'GET-MASTER-ADDR-BY-NAME')));
      const ports = new Set(addresses.map((address) => Number((address as string[])[1])));
      assert.equal(ports.size, 1);
      return set.nodes.find((node) => ports.has(node.port))!;
    });

  for (const sentinel of sentinels) {
    await until(async () => {
      assert.equal(((await ask(sentinel, 'SENTINELS')) as unknown[]).length, 2);
      assert.equal(((await ask(sentinel, 'REPLICAS')) as unknown[]).length, 1);
    });
  }
  return {
    ...set,
    url: `${urlOf('+sentinel', sentinels, options)}/${MASTER_NAME}`,
    sentinels,
    master,
    /** Has the replica promoted with no node lost. Resolves with it. */
    async failover() {
      const old = await master();
      await until(() => ask(answering()[0]!, 'FAILOVER'));
      await until(async () => assert.notEqual((await master()).port, old.port));
      return master();
    },
    discard: () => dataNodes([...sentinels, ...set.nodes]).discard(),
  };
}

/** Three masters, each with a replica unless `replicas` is 0, until the test file ends. */
export async function startCluster(options: TopologyOptions & { replicas?: 0 | 1 } = {}) {
  const { failAfterMs = 1000, replicas = 1 } = options;
  const nodes: RedisNode[] = [];
  const set = dataNodes(nodes);
  const busPorts = new Map<RedisNode, number>();
  const answering = () => nodes.filter((node) => node.isAnswering);
  const tell = (node: RedisNode, ...words: (string | number)[]) => node.client.call('CLUSTER', ...words);
  const idOf = async (node: RedisNode) => String(await tell(node, 'MYID'));

  async function startMember() {
    const busPort = await freePort();
    const node = await startDataNode(options, [
      'cluster-enabled yes',
      `cluster-port ${busPort}`,
      `cluster-announce-ip ${LOOPBACK}`,
      `cluster-node-timeout ${failAfterMs}`,
      'cluster-replica-validity-factor 0',
      'cluster-allow-replica-migration no',
      // A replica is listed only once it has received something.
      'repl-ping-replica-period 1',
    ]);
    busPorts.set(node, busPort);
    return node;
  }

  /** Introduces it to each member, which is quicker than gossip. */
  async function join(node: RedisNode) {
    for (const member of answering()) await tell(node, 'MEET', LOOPBACK, member.port, busPorts.get(member)!);
    nodes.push(node);
  }

  /** Resolves once every answering node knows the others and takes commands. */
  const settled = () =>
    until(async () => {
      for (const node of answering()) {
        assert.match(String(await tell(node, 'INFO')), /cluster_state:ok/);
        const known = String(await tell(node, 'NODES')).match(/ (myself,)?(master|slave)\b/g);
        assert.equal(known?.length, nodes.length);
      }
    });

  async function ownerOf(slot: number) {
    const [asked] = await set.masters();
    const ranges = await asked!.client.cluster('SLOTS');
    const [, , owner] = ranges.find(([from, to]) => from <= slot && slot <= to)!;
    return nodes.find((node) => node.port === owner![1])!;
  }

  /** Opens a slot's migration, for a test that acts between its steps. */
  async function beginMove(slot: number, target: RedisNode) {
    const source = await ownerOf(slot);
    const targetId = await idOf(target);
    const login = options.password ? ['AUTH', options.password] : [];
    const moveKeys = (keys: string[]) =>
      source.client.call('MIGRATE', LOOPBACK, target.port, '', 0, 5000, ...login, 'KEYS', ...keys);
    await tell(target, 'SETSLOT', slot, 'IMPORTING', await idOf(source));
    await tell(source, 'SETSLOT', slot, 'MIGRATING', targetId);
    return {
      moveKeys,
      async finish() {
        for (let keys; (keys = await source.client.cluster('GETKEYSINSLOT', slot, 100)).length > 0;) {
          await moveKeys(keys);
        }
        for (const node of new Set([target, source, ...(await set.masters())])) {
          await tell(node, 'SETSLOT', slot, 'NODE', targetId);
        }
      },
    };
  }

  const masters = await times(3, startMember);
  for (const [index, master] of masters.entries()) {
    const [from, to] = [index, index + 1].map((edge) => Math.round((edge * SLOTS) / masters.length));
    await tell(master, 'ADDSLOTSRANGE', from!, to! - 1);
    await tell(master, 'SET-CONFIG-EPOCH', index + 1);
    await join(master);
  }
  for (const [index, replica] of (await times(replicas * masters.length, startMember)).entries()) {
    await join(replica);
    await until(async () => tell(replica, 'REPLICATE', await idOf(masters[index]!)));
  }
  await settled();
  for (const node of nodes) {
    await until(async () => {
      const listed = (await node.client.cluster('SLOTS')).flatMap(([, , ...servers]) => servers);
      assert.equal(listed.length, nodes.length);
    });
  }

  return {
    ...set,
    url: urlOf('+cluster', masters, options),
    settled,
    beginMove,
    masterOf: (key: string) => ownerOf(calculateSlot(key)),
    /** Moves slots with their keys, one by one: to `target`, or else each to the next master. */
    async moveSlots(slots: Iterable<number>, target?: RedisNode) {
      const all = await set.masters();
      for (const slot of slots) {
        const source = await ownerOf(slot);
        const to = target ?? all[(all.indexOf(source) + 1) % all.length]!;
        if (to !== source) await (await beginMove(slot, to)).finish();
      }
    },
    /** The slots that hold a key now. */
    async usedSlots() {
      const keys = await Promise.all((await set.masters()).map((master) => master.client.keys('*')));
      return new Set(keys.flat().map((key) => calculateSlot(key)));
    },
    /** A new master, with no slots yet. */
    async addMaster() {
      const node = await startMember();
      await join(node);
      await settled();
      return node;
    },
  };
}
