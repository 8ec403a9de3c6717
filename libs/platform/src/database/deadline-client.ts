import pg from 'pg';
import { postgresOutage } from '../outages/outage-logs.js';

/** Also the longest wait for a free connection, so an exhausted pool gives a quick 503. */
export const CONNECT_TIMEOUT_MS = 2000;
/** Time for Postgres's own cancellation to arrive, which keeps the connection. */
const GRACE_MS = 2000;
const LIFTS_TIMEOUT = /\bSET LOCAL statement_timeout = 0\b/i;

/**
 * A connection that is destroyed when Postgres stays silent past the statement timeout, which a frozen or
 * cut-off server cannot enforce. The driver's `query_timeout` would put it back in the pool, still stuck.
 * `SET LOCAL statement_timeout = 0` lifts both limits until the transaction ends.
 */
export class DeadlineClient extends pg.Client {
  private readonly deadlineMs: number;
  private isLifted = false;

  constructor(config: pg.ClientConfig) {
    super(config);
    this.deadlineMs = Number(config.statement_timeout) + GRACE_MS;
    this.on('error', (error) => postgresOutage.failed(error));
    this.on('drain', () => {
      postgresOutage.worked();
      if (this.getTransactionStatus() === 'I') this.isLifted = false;
    });
  }

  /** TypeORM uses only this form of the driver's many. */
  // oxlint-disable-next-line typescript/no-explicit-any -- nothing narrower fits all of the overloads
  override query(sql: any, values?: any): any {
    const deadline = this.isLifted ? undefined : setTimeout(() => this.giveUp(), this.deadlineMs);
    this.isLifted ||= LIFTS_TIMEOUT.test(sql);
    return super.query(sql, values).finally(() => clearTimeout(deadline));
  }

  private giveUp(): void {
    const error = new Error(`Postgres did not answer within ${this.deadlineMs} ms`);
    this.connection.stream.destroy(Object.assign(error, { code: 'ETIMEDOUT' }));
  }
}
