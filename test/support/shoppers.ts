import { shopperToken } from '../../tools/commands/token.js';

/** Start a service with this setting, and it accepts the tokens of `signedIn`. */
export const JWT_SECRET = 'a-signing-secret-that-only-tests-know';

/** The headers of the shopper with this id. */
export async function signedIn(sub: string) {
  return { authorization: `Bearer ${await shopperToken(sub, { JWT_SECRET })}` };
}
