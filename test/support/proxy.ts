import { once } from 'node:events';
import { connect, createServer, type AddressInfo, type Socket } from 'node:net';
import { LOOPBACK } from '../../tools/servers/ports.js';
import { afterFile } from './cleanup.js';

type Direction = 'requests' | 'replies' | 'both';

interface Fault {
  action: 'hold' | 'drop' | 'cut';
  pattern: RegExp;
  direction: Direction;
  onHit: () => void;
}

/**
 * A TCP proxy in front of a test's own Redis. A fault applies to the connections on which the client has sent
 * something that matches its pattern (so `/subscribe/i` picks subscribers), and by default to all of them.
 */
export async function startProxy(target: { port: number }) {
  const faults = new Set<Fault>();
  const sockets = new Set<Socket>();
  const flushes = new Set<() => void>();

  function relay(client: Socket) {
    const upstream = connect({ port: target.port, host: LOOPBACK, noDelay: true });
    let sent = '';
    let cut: Fault | undefined;
    const faultFor = (action: Fault['action'], direction: Direction) =>
      [...faults].find(
        (fault) =>
          fault.action === action &&
          [direction, 'both'].includes(fault.direction) &&
          fault.pattern.test(sent),
      );

    function pipe(from: Socket, to: Socket, direction: Direction) {
      const queue: Buffer[] = [];
      const flush = () => {
        if (queue.length === 0) return;
        const hold = faultFor('hold', direction);
        if (hold) hold.onHit();
        else to.write(Buffer.concat(queue.splice(0)));
      };
      sockets.add(from);
      flushes.add(flush);
      from.on('error', () => from.destroy());
      from.on('close', () => {
        sockets.delete(from);
        flushes.delete(flush);
        to.destroySoon();
      });
      from.on('data', (chunk: Buffer) => {
        if (direction === 'requests') {
          const text = chunk.toString('latin1');
          sent += text;
          cut ??= [...faults].find((fault) => fault.action === 'cut' && fault.pattern.test(text));
          if (cut) faults.delete(cut);
        } else if (cut) {
          client.destroy();
          return cut.onHit();
        }
        const drop = faultFor('drop', direction);
        if (drop) return drop.onHit();
        queue.push(chunk);
        flush();
      });
    }
    pipe(client, upstream, 'requests');
    pipe(upstream, client, 'replies');
  }

  function addFault(action: Fault['action'], pattern: RegExp, direction: Direction) {
    let onHit!: () => void;
    const hit = new Promise<void>((resolve) => (onHit = resolve));
    const fault = { action, pattern, direction, onHit };
    faults.add(fault);
    return {
      /** Resolves when the fault first catches traffic: a barrier for the test. */
      hit,
      /** Ends the fault, and delivers in order whatever it held. */
      release: () => {
        faults.delete(fault);
        for (const flush of flushes) flush();
      },
    };
  }

  const server = createServer({ noDelay: true }, relay).listen(0, LOOPBACK);
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  const disconnect = () => sockets.forEach((socket) => socket.destroy());
  afterFile(() => {
    server.close();
    disconnect();
  });

  return {
    url: `redis://${LOOPBACK}:${port}`,
    port,
    /** Delays traffic until `release`. */
    hold: (pattern = /^/, direction: Direction = 'both') => addFault('hold', pattern, direction),
    /** Loses traffic until `release`, with the connection left open. */
    drop: (pattern = /^/, direction: Direction = 'both') => addFault('drop', pattern, direction),
    /** Lets Redis run the next matching request, then closes that connection in place of the reply. */
    cutBeforeReply: (pattern: RegExp) => addFault('cut', pattern, 'replies').hit,
    /** Closes every connection. Clients may reconnect. */
    disconnect,
  };
}
