import { QueryRunnerAlreadyReleasedError, QueryRunnerProviderAlreadyReleasedError } from 'typeorm';

/** Classes 08 (connection), 53 (resources) and 57 (shutdown, timeout); lock timeout, conflict, deadlock. */
const PASSING_SQLSTATE = /^((08|53|57)\w{3}|55P03|40001|40P01)$/;
const NETWORK_CODE =
  /^(ECONNREFUSED|ECONNRESET|EPIPE|ETIMEDOUT|EHOSTUNREACH|ENETUNREACH|ENOTFOUND|EAI_AGAIN)$/;
/** `pg` gives these no code. */
const DRIVER_MESSAGE =
  /^(Connection terminated|timeout exceeded when trying to connect|Client .* not queryable)/;

/** Whether Postgres was unreachable or overloaded, so that the same request may succeed later. */
export function isDatabaseUnavailable(error: unknown): boolean {
  if (!(error instanceof Error)) return false;
  const code = 'code' in error ? String(error.code) : '';
  return (
    PASSING_SQLSTATE.test(code) ||
    NETWORK_CODE.test(code) ||
    DRIVER_MESSAGE.test(error.message) ||
    // What TypeORM throws once a transaction has lost its connection between two statements.
    error instanceof QueryRunnerAlreadyReleasedError ||
    error instanceof QueryRunnerProviderAlreadyReleasedError
  );
}
