import { randomBytes } from 'node:crypto';

export const TOKEN_LENGTH = 16;

const COUNTER_LENGTH = 4;
const COUNTER_START = 36 ** (COUNTER_LENGTH - 1);
const COUNTER_END = 36 ** COUNTER_LENGTH;

let prefix = '';
let counter = COUNTER_END;

/** Text that no other call returns, in any process. Unique but guessable: never use it as a secret. */
export function uniqueToken(): string {
  if (counter === COUNTER_END) {
    prefix = randomBytes(9).toString('base64url');
    counter = COUNTER_START;
  }
  return prefix + (counter++).toString(36);
}
