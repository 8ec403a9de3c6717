import type { Settings } from '../config/settings.js';
import { CONNECT_TIMEOUT_MS, DeadlineClient } from '../database/deadline-client.js';

export const OUTBOX_CHANNEL = 'outbox';

/** Hears of every commit that wrote to the outbox, on a connection outside the pool. */
export class CommitListener {
  private client?: DeadlineClient;

  constructor(
    private readonly settings: Settings,
    private readonly onCommit: () => void,
  ) {}

  /** Repeating LISTEN changes nothing, and finds out a connection that died in silence. */
  async keepListening(): Promise<void> {
    try {
      await (this.client ?? (await this.connect())).query(`LISTEN ${OUTBOX_CHANNEL}`);
    } catch (error) {
      this.close();
      throw error;
    }
  }

  /** Does not wait for the goodbye, which a frozen server would never answer. */
  close(): void {
    void this.client?.end();
    this.client = undefined;
  }

  private async connect(): Promise<DeadlineClient> {
    const client = (this.client = new DeadlineClient({
      connectionString: this.settings.databaseUrl,
      connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
      statement_timeout: this.settings.databaseStatementTimeoutMs,
    }));
    // The same failure rejects the next LISTEN.
    client.on('error', () => {});
    client.on('notification', this.onCommit);
    await client.connect();
    return client;
  }
}
