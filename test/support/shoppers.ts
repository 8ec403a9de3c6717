import { SignJWT } from 'jose';

/** Start a service with this setting, and it accepts the tokens of `signedIn`. */
export const JWT_SECRET = 'a-signing-secret-that-only-tests-know';

/** The headers of the shopper with this id. */
export async function signedIn(sub: string) {
  const token = await new SignJWT({ sub }).setProtectedHeader({ alg: 'HS256' }).sign(Buffer.from(JWT_SECRET));
  return { authorization: `Bearer ${token}` };
}
