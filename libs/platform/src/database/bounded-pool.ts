import pg from 'pg';

type OnConnect = (error: Error | undefined, client: pg.PoolClient | undefined, release: () => void) => void;

const POOL_TIMEOUT_MESSAGE = 'timeout exceeded when trying to connect';

/**
 * A pool that refuses at once when waiting is hopeless: the queue is full, or somebody has already waited in
 * vain and no connection has come back since. So callers cannot pile up behind a Postgres that is stuck.
 */
export class BoundedPool extends pg.Pool {
  private readonly maxWaiters: number;
  private isStalled = false;

  constructor(config: pg.PoolConfig & { maxWaiters: number }) {
    super(config);
    this.maxWaiters = config.maxWaiters;
    this.on('release', () => (this.isStalled = false));
  }

  /** TypeORM uses only the form with a callback. */
  // oxlint-disable-next-line typescript/no-explicit-any -- nothing narrower fits both overloads
  override connect(onConnect?: OnConnect): any {
    const isExhausted = this.totalCount >= this.options.max && this.idleCount === 0;
    if (this.waitingCount >= this.maxWaiters || (isExhausted && this.isStalled)) {
      const error = new Error('Every connection to Postgres is in use');
      // The code is Postgres's own for too many connections.
      return onConnect!(Object.assign(error, { code: '53300' }), undefined, () => {});
    }
    super.connect((error, client, release) => {
      this.isStalled = error?.message === POOL_TIMEOUT_MESSAGE;
      onConnect!(error, client, release);
    });
  }
}
