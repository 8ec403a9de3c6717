import { on } from 'node:events';
import { Worker } from 'node:worker_threads';
import { CatalogFileError } from '../formats/parsed-product.js';
import type { Signature } from '../matching/signatures.js';
import type { Batch, ReaderInput, ReaderMessage } from './messages.js';

/** Reads a catalog file on a thread of its own, which leaves the main one free for requests. */
export class CatalogReader {
  private readonly thread: Worker;
  private readonly messages: AsyncIterator<unknown[]>;

  constructor(
    input: ReaderInput,
    private readonly signal: AbortSignal,
  ) {
    signal.throwIfAborted();
    this.thread = new Worker(new URL('./reader-thread.js', import.meta.url), {
      workerData: input,
      transferList: [input.bytes.buffer],
    });
    this.messages = on(this.thread, 'message', { signal });
  }

  /** The first pass, if the input asked for one. */
  signatures(): AsyncIterable<Signature[]> {
    return this.pass();
  }

  batches(): AsyncIterable<Batch> {
    return this.pass();
  }

  async close(): Promise<void> {
    await this.thread.terminate();
    await this.messages.return?.();
  }

  private async *pass<Item>(): AsyncGenerator<Item> {
    for (;;) {
      this.signal.throwIfAborted();
      const [message] = (await this.messages.next()).value as [ReaderMessage];
      this.thread.postMessage('taken');
      if ('refusal' in message) throw new CatalogFileError(message.refusal);
      if ('endOfPass' in message) return;
      yield message.item as Item;
    }
  }
}
