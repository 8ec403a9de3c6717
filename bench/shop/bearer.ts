import { SignJWT } from 'jose';
import { currentShop } from './shop.js';

/** The headers of a signed-in shopper. */
export async function bearer(sub: string): Promise<Record<string, string>> {
  const token = await new SignJWT({ sub })
    .setProtectedHeader({ alg: 'HS256' })
    .sign(Buffer.from(currentShop().jwtSecret));
  return { authorization: `Bearer ${token}` };
}
