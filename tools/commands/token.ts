import { parseArgs } from 'node:util';
import { SignJWT } from 'jose';
import { type Command, UsageError } from './command.js';

export const tokenCommand: Command = {
  name: 'token',
  usage: `
  token SHOPPER           Print a token for trying shopper routes, signed with JWT_SECRET`,

  async run(args) {
    const [shopperId, ...others] = parseArgs({ args, allowPositionals: true }).positionals;
    if (!shopperId || others.length > 0) throw new UsageError('Name one shopper, such as ann.');
    console.log(await shopperToken(shopperId, process.env));
  },
};

/** A token that signs `shopperId` in for an hour, as the shop's identity provider would issue it. */
export function shopperToken(shopperId: string, env: NodeJS.ProcessEnv): Promise<string> {
  if (!env.JWT_SECRET) {
    throw new Error(
      'JWT_SECRET is not set. Run this, then restart the service:\n\n' +
        '  echo "JWT_SECRET=$(openssl rand -hex 32)" >> .env\n',
    );
  }
  return new SignJWT({ sub: shopperId, iss: env.JWT_ISSUER || undefined, aud: env.JWT_AUDIENCE || undefined })
    .setProtectedHeader({ alg: 'HS256' })
    .setExpirationTime('1h')
    .sign(Buffer.from(env.JWT_SECRET));
}
