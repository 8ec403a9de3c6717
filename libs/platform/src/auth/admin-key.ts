import { Injectable } from '@nestjs/common';
import type { FastifyRequest } from 'fastify';
import { clientAddress, RateLimitService } from '@hotshelf/redis';
import { Settings } from '../config/settings.js';
import { Problem } from '../http/problem.js';
import { Secret } from './secret.js';

const WRONG_GUESSES = { name: 'admin-key', limit: 20, window: '1m' } as const;

/** Checks the admin key in constant time, and limits wrong guesses per address. */
@Injectable()
export class AdminKey {
  private readonly secret: Secret;

  constructor(
    settings: Settings,
    private readonly limiter: RateLimitService,
  ) {
    this.secret = new Secret(settings.adminApiKey);
  }

  async verify(key: string, request: FastifyRequest): Promise<void> {
    const isRight = this.secret.matches(key);

    // Each guess takes one turn at the limiter before it learns anything, so guesses sent together
    // gain nothing. The right key only looks, so it is never used up, but past the limit it is
    // refused like the others: a different answer would reveal it.
    const rule = { ...WRONG_GUESSES, key: clientAddress({ ip: request.storefront?.address ?? request.ip }) };
    const { allowed, retryAfterMs } = await (isRight ? this.limiter.peek(rule) : this.limiter.consume(rule));
    if (!allowed) {
      throw Problem.tooMany(
        'too_many_wrong_keys',
        'Too many wrong admin keys came from this address. Wait.',
        retryAfterMs,
      );
    }
    if (!isRight) throw new Problem(401, 'unauthorized', 'The admin key is wrong. Send ADMIN_API_KEY.');
  }
}
