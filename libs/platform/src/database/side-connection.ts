import { CONNECT_TIMEOUT_MS, DeadlineClient } from './deadline-client.js';

const STATEMENT_TIMEOUT_MS = 1000;

/** A connection outside the pool, so that it works while the pool is exhausted. It repeats one quick statement. */
export class SideConnection {
  private client?: DeadlineClient;
  private running?: Promise<void>;

  constructor(
    private readonly url: string,
    private readonly sql: string,
    private readonly onNotification: () => void = () => {},
  ) {}

  /** Connects if need be. Callers share the run that is under way. */
  run(): Promise<void> {
    return (this.running ??= this.runOnce().finally(() => (this.running = undefined)));
  }

  /** Does not wait for the goodbye, which a frozen server would never answer. */
  close(): void {
    void this.client?.end();
    this.client = undefined;
  }

  private async runOnce(): Promise<void> {
    try {
      await (this.client ?? (await this.connect())).query(this.sql);
    } catch (error) {
      this.close();
      throw error;
    }
  }

  private async connect(): Promise<DeadlineClient> {
    const client = (this.client = new DeadlineClient({
      connectionString: this.url,
      connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
      statement_timeout: STATEMENT_TIMEOUT_MS,
    }));
    client.on('error', () => this.client === client && this.close());
    client.on('notification', this.onNotification);
    await client.connect();
    return client;
  }
}
