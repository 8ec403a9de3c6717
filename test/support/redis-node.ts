import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Redis } from 'ioredis';
import { Child } from '../../tools/servers/child.js';
import { findRedis } from '../../tools/servers/installed.js';
import { freePort, LOOPBACK } from '../../tools/servers/ports.js';
import { afterFile } from './cleanup.js';
import { scratchPath } from './scratch.js';

export interface NodeOptions {
  /** The server to run. Default: the installed Redis. */
  program?: string;
  /** With these files, the node speaks only TLS. The certificate is its own authority. */
  tls?: { certificate: string; key: string };
  /** The password of the `default` user, which the nodes and the test's own clients use. */
  password?: string;
  /** More lines for the node's settings file. */
  settings?: string[];
}

export type RedisNode = Awaited<ReturnType<typeof startNode>>;

/** One server process, until the test file ends. It keeps its port, its role and its data across a restart. */
export async function startNode(options: NodeOptions = {}, flags: string[] = []) {
  const { program = findRedis(), tls, password, settings = [] } = options;
  if (!program) throw new Error('This test needs redis-server or valkey-server on the PATH.');
  const [folder, port] = [scratchPath(), await freePort()];
  const transport = tls
    ? [
        'port 0',
        `tls-port ${port}`,
        `tls-cert-file ${tls.certificate}`,
        `tls-key-file ${tls.key}`,
        `tls-ca-cert-file ${tls.certificate}`,
        'tls-auth-clients no',
        'tls-replication yes',
        'tls-cluster yes',
      ]
    : [`port ${port}`];
  const login = password ? [`requirepass ${password}`] : [];
  const settingsFile = join(folder, 'redis.conf');
  mkdirSync(folder);
  writeFileSync(settingsFile, [`bind ${LOOPBACK}`, ...transport, ...login, ...settings, ''].join('\n'));

  const client = new Redis(port, LOOPBACK, {
    password,
    tls: tls && { ca: readFileSync(tls.certificate) },
    lazyConnect: true,
    retryStrategy: () => 25,
    maxRetriesPerRequest: 0,
    disconnectTimeout: 0,
  }).on('error', () => {});
  let child: Child | undefined;

  const node = {
    port,
    folder,
    /** The test's own connection, with every right. */
    client,
    /** False while killed or frozen. */
    isAnswering: false,
    async start() {
      child = new Child([program, settingsFile, ...flags], { name: 'Redis', cwd: folder });
      await child.ready(() => client.ping());
      node.isAnswering = true;
    },
    async kill() {
      node.isAnswering = false;
      child?.signal('SIGKILL');
      await child?.exited;
    },
    freeze() {
      node.isAnswering = false;
      child?.signal('SIGSTOP');
    },
    thaw() {
      child?.signal('SIGCONT');
      node.isAnswering = true;
    },
    async discard() {
      client.disconnect();
      await node.kill();
      rmSync(folder, { recursive: true, force: true });
    },
  };
  afterFile(() => node.discard());
  await node.start();
  return node;
}
