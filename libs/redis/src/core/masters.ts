import { Cluster, type Redis } from 'ioredis';
import { addressOf, type RedisClient } from './client.js';

/**
 * The servers that own the keys. A Cluster client's own list will not do: it leaves out a master whose
 * connection broke, and takes any node that a redirection names for a master.
 */
export class Masters {
  #addresses = new Set<string>();
  #isGathering = false;

  /** A Cluster can fail over with every connection intact, and stays "ready" when it loses one: `onDoubt` tells. */
  constructor(
    private readonly client: RedisClient,
    onDoubt: (cause: Error) => void,
  ) {
    if (!(client instanceof Cluster)) return;
    client.on('refresh', () => {
      const before = this.#addresses;
      this.#addresses = new Set(client.slots.map(([master]) => master!));
      const isSame =
        before.size === this.#addresses.size && [...before].every((one) => this.#addresses.has(one));
      if (before.size > 0 && !isSame) onDoubt(new Error('its masters changed'));
    });
    client.on('-node', (node: Redis) => {
      if (this.#addresses.has(addressOf(node))) onDoubt(lost(addressOf(node)));
    });
  }

  /** A Cluster takes one command per slot. Those of one tick then cost one socket write per master, not one each. */
  gatherWrites(): void {
    if (this.#isGathering || !(this.client instanceof Cluster)) return;
    this.#isGathering = true;
    const sockets = this.client.nodes().flatMap(({ status, stream }) => (status === 'ready' ? [stream] : []));
    for (const socket of sockets) socket.cork();
    process.nextTick(() => {
      this.#isGathering = false;
      for (const socket of sockets) socket.uncork();
    });
  }

  /** Runs a command on each of them. Rejects if one has no connection. */
  async call<T>(command: (master: Redis) => Promise<T>): Promise<T[]> {
    const client = this.client;
    if (!(client instanceof Cluster)) return [await command(client)];
    const nodes = client.nodes();
    const masters = [...this.#addresses].map((address) => {
      const master = nodes.find((node) => addressOf(node) === address);
      if (master) return master;
      client.refreshSlotsCache();
      throw lost(address);
    });
    return Promise.all(masters.map(command));
  }
}

function lost(address: string): Error {
  return new Error(`the connection to the master ${address} closed`);
}
