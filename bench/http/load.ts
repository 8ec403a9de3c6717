import { once } from 'node:events';
import { connect } from 'node:net';
import { seededRandom } from '../../test/support/seeded-random.mjs';
import { skewed } from '../shop/catalog.js';

const CONNECTIONS = 64;
const CLIENTS = 1000;
const PREPARED_REQUESTS = 100_000;

export const ORIGIN = 'https://shop.example';

/** A path, and the body that it must be answered with. */
export interface Page {
  path: string;
  body: Buffer;
}

interface Exchange {
  request: Buffer;
  body: Buffer;
}

/**
 * Visitors behind a proxy, who ask for pages by Zipf's law. It shares the machine with what it measures, and an
 * HTTP client costs more than these servers do. So it writes prepared bytes to plain sockets, without pipelining.
 */
export class Load {
  readonly #exchanges: Exchange[];
  readonly #buffer = Buffer.alloc(65_536);
  #sent = 0;

  /** Every answer must be a 200 with the page's body, and with a head that matches `headers`. */
  constructor(
    private readonly url: URL,
    pages: Page[],
    private readonly headers: RegExp,
  ) {
    const next = seededRandom(11);
    this.#exchanges = Array.from({ length: PREPARED_REQUESTS }, () => {
      const { path, body } = skewed(pages, next);
      const client = Math.floor(next() * CLIENTS);
      const lines = [
        `GET ${path} HTTP/1.1`,
        `Host: ${url.host}`,
        `Origin: ${ORIGIN}`,
        `X-Forwarded-For: 198.18.${client >> 8}.${client & 255}`,
      ];
      return { request: Buffer.from(`${lines.join('\r\n')}\r\n\r\n`), body };
    });
  }

  /** Resolves to the requests answered, and the time that they took. */
  async run(durationMs: number): Promise<{ requests: number; elapsedMs: number }> {
    const before = this.#sent;
    const connections = await Promise.all(Array.from({ length: CONNECTIONS }, () => this.#connect()));
    const startedAt = performance.now();
    await Promise.all(connections.map((askUntil) => askUntil(startedAt + durationMs)));
    return { requests: this.#sent - before, elapsedMs: performance.now() - startedAt };
  }

  async #connect(): Promise<(deadline: number) => Promise<unknown>> {
    let endsAt: number;
    let body: Buffer;
    let bodyBytesSeen: number | undefined;

    const ask = (): void => {
      if (performance.now() >= endsAt) return void socket.destroy();
      const exchange = this.#exchanges[this.#sent++ % PREPARED_REQUESTS]!;
      body = exchange.body;
      bodyBytesSeen = undefined;
      socket.write(exchange.request);
    };
    const read = (length: number): boolean => {
      const start = bodyBytesSeen === undefined ? this.#checkHead(length, body) : 0;
      const from = bodyBytesSeen ?? 0;
      bodyBytesSeen = from + length - start;
      if (this.#buffer.compare(body, from, bodyBytesSeen, start, length) !== 0) this.#refuse(length);
      if (bodyBytesSeen === body.length) ask();
      return true;
    };
    const socket = connect({
      host: this.url.hostname,
      port: Number(this.url.port),
      noDelay: true,
      onread: { buffer: this.#buffer, callback: read },
    });
    socket.on('end', () => socket.destroy(new Error(`${this.url.host} hung up.`)));
    await once(socket, 'connect');
    return (deadline) => {
      endsAt = deadline;
      ask();
      return once(socket, 'close');
    };
  }

  /** Returns where the body starts. */
  #checkHead(length: number, body: Buffer): number {
    const start = this.#buffer.indexOf('\r\n\r\n') + 4;
    const head = this.#buffer.toString('latin1', 0, start);
    const isRight =
      head.startsWith('HTTP/1.1 200') && head.includes(`ength: ${body.length}\r`) && this.headers.test(head);
    if (!isRight) this.#refuse(length);
    return start;
  }

  #refuse(length: number): never {
    throw new Error(`${this.url.host} gave a wrong answer:\n${this.#buffer.toString('utf8', 0, length)}`);
  }
}
