import { Logger } from '@nestjs/common';
import { Batcher, pickOwn } from '../core/batcher.js';
import type { RedisConnection } from '../core/connection.js';
import { HotshelfError } from '../core/errors.js';
import type { Keyspace } from '../core/keys.js';
import { OutageLog } from '../core/outage-log.js';
import type { ScriptInput } from '../core/script.js';
import { encodePayload, requireName } from './define-stream.js';
import { dropGroup, findAbandoned, publish, trim, type GROUP, type STREAM } from './stream.lua.js';
import type { Stream } from './stream.types.js';

const PUBLISH_BATCH_SIZE = 128;
const UPKEEP_INTERVAL_MS = 1000;

export type GroupInput = ScriptInput<typeof GROUP>;

/** A stream that this process uses: its keys, the groups declared here, its outgoing batch and its upkeep. */
export class OpenStream {
  readonly input: ScriptInput<typeof STREAM>;
  readonly #declared: string[] = [];
  readonly #outgoing: Batcher<string, string[]>;
  readonly #logger: Logger;
  readonly #outages: OutageLog;
  readonly #upkeep: NodeJS.Timeout;
  #isClosed = false;

  constructor(
    private readonly redis: RedisConnection,
    private readonly keys: Keyspace,
    readonly definition: Stream<unknown>,
  ) {
    const { name } = definition;
    this.input = {
      stream: keys.grouped(name),
      state: keys.grouped(name, 'state'),
      unhandled: keys.grouped(name, 'unhandled'),
      declared: this.#declared,
    };
    this.#outgoing = new Batcher(
      (payloads) => redis.runNow(publish, { ...this.input, payloads }),
      PUBLISH_BATCH_SIZE,
    );
    this.#logger = new Logger(`Stream:${name}`);
    this.#outages = new OutageLog(`Stream:${name}`);
    this.#upkeep = setTimeout(() => void this.#keepUp(), UPKEEP_INTERVAL_MS).unref();
  }

  groupInput(group: string): GroupInput {
    const key = (kind: string): string => this.keys.grouped(this.definition.name, kind, group);
    return { ...this.input, group: requireName('group', group), retries: key('retries'), dead: key('dead') };
  }

  declare(group: string): void {
    if (!this.#declared.includes(group)) this.#declared.push(group);
  }

  publish(payload: unknown): Promise<string> {
    return this.#outgoing.add(0, encodePayload(this.definition, payload), pickOwn);
  }

  async dropGroup(group: string): Promise<boolean> {
    if (this.#declared.includes(group)) {
      throw new HotshelfError(
        'INVALID_OPTION',
        `The group ${group} of the stream ${this.definition.name} would come back at once. Remove its consumer first.`,
      );
    }
    return (await this.redis.runNow(dropGroup, this.groupInput(group))) === 1;
  }

  close(): void {
    this.#isClosed = true;
    clearTimeout(this.#upkeep);
    this.#outgoing.flush();
  }

  /** Runs with workers off too: a process that only publishes must still trim, and vouch for its groups. */
  async #keepUp(): Promise<void> {
    const { retentionMs, dropGroupsAfterMs: afterMs } = this.definition;
    try {
      while (await this.redis.runNow(trim, { ...this.input, retentionMs }));
      const limits = { afterMs, maxStepMs: 2 * UPKEEP_INTERVAL_MS };
      for (const group of await this.redis.runNow(findAbandoned, { ...this.input, ...limits })) {
        if (await this.dropGroup(group))
          this.#logger.warn(`Dropped the group ${group}: nothing declares it.`);
      }
      this.#outages.worked();
    } catch (error) {
      if (!this.#isClosed) this.#outages.failed(error);
    }
    if (!this.#isClosed) this.#upkeep.refresh();
  }
}
