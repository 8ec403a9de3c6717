import { Injectable } from '@nestjs/common';
import { createRemoteJWKSet, errors, jwtVerify, type JWTVerifyGetKey } from 'jose';
import { z } from 'zod';
import { type JwtSettings, Settings } from '../config/settings.js';
import { Problem } from '../http/problem.js';

/** A signed-in shopper. The id is the token's `sub`. */
export interface Shopper {
  id: string;
}

interface Keys {
  find: JWTVerifyGetKey;
  /** Pinned, so that a token cannot choose how it is checked. */
  algorithms: string[];
}

const CLOCK_TOLERANCE_SECONDS = 5;
const subject = z.string().regex(/^[^\0\p{Surrogate}]{1,255}$/u);

/** Verifies shoppers' JWTs. The service never issues them. */
@Injectable()
export class ShopperTokens {
  private readonly keys: Keys | undefined;

  constructor(private readonly settings: Settings) {
    this.keys = settings.jwt && keysOf(settings.jwt);
  }

  async verify(token: string): Promise<Shopper> {
    if (!this.keys) throw unauthorized('this service has neither JWT_SECRET nor JWT_JWKS_URL set');
    const { payload } = await jwtVerify(token, this.keys.find, {
      algorithms: this.keys.algorithms,
      issuer: this.settings.jwt?.issuer,
      audience: this.settings.jwt?.audience,
      clockTolerance: CLOCK_TOLERANCE_SECONDS,
    }).catch((error: Error) => {
      throw error instanceof Problem ? error : unauthorized(error.message);
    });

    const id = subject.safeParse(payload.sub).data;
    if (!id) throw unauthorized('its "sub" must be text of 1 to 255 characters');
    return { id };
  }
}

function keysOf(jwt: JwtSettings): Keys {
  if ('secret' in jwt) {
    const secret = Buffer.from(jwt.secret);
    return { find: () => secret, algorithms: ['HS256'] };
  }
  const findPublished = createRemoteJWKSet(new URL(jwt.jwksUrl));
  return {
    algorithms: ['RS256', 'RS384', 'RS512', 'PS256', 'PS384', 'PS512', 'ES256', 'ES384', 'ES512', 'EdDSA'],
    find: (header, token) =>
      findPublished(header, token).catch((error: unknown) => {
        if (error instanceof errors.JWKSNoMatchingKey || error instanceof errors.JWKSMultipleMatchingKeys) {
          throw error;
        }
        // A 401 would sign shoppers out for the provider's outage.
        throw new Problem(503, 'keys_unavailable', 'The keys at JWT_JWKS_URL could not be read. Try again.');
      }),
  };
}

function unauthorized(reason: string): Problem {
  return new Problem(401, 'unauthorized', `The shopper token was refused: ${reason}.`);
}
