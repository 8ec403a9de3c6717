import { ifRedisIsDown, Problem, shopperIdOf, type Viewer } from '@hotshelf/platform';
import { type Keyspace, RateLimitService, RedisService, toMs } from '@hotshelf/redis';
import { Injectable } from '@nestjs/common';
import { touchSession } from './visitor-session.lua.js';
import type { Session, SessionPatch } from './visitor-session.schemas.js';

const IDLE_MS = toMs('30d');
/** Visitor ids cost nothing to invent, and each would hold memory for a month. */
const NEW_SESSIONS = { name: 'new-sessions', algorithm: 'fixed-window', limit: 5000, window: '1d' } as const;

/** Each viewer's preferences, in a hash that lasts while it is used. */
@Injectable()
export class VisitorSessionService {
  private readonly keys: Keyspace;

  constructor(
    private readonly redis: RedisService,
    private readonly limiter: RateLimitService,
  ) {
    this.keys = redis.keyspace('session');
  }

  /** Empty while Redis is down, so that a page can go on with its defaults. */
  async read(viewer: Viewer): Promise<Session> {
    return (await this.touch(viewer, {}, { mayStart: false }).catch(ifRedisIsDown(undefined))) ?? {};
  }

  async change(viewer: Viewer, patch: SessionPatch, address: string): Promise<Session> {
    const session = await this.touch(viewer, patch, { mayStart: shopperIdOf(viewer) !== undefined });
    if (session) return session;
    const { allowed, retryAfterMs } = await this.limiter.consume({ ...NEW_SESSIONS, key: address });
    if (allowed) return (await this.touch(viewer, patch, { mayStart: true }))!;
    throw Problem.tooMany(
      'too_many_sessions',
      `This address has started ${NEW_SESSIONS.limit} sessions in a day. Reuse a visitor id, or sign in.`,
      retryAfterMs,
    );
  }

  /** Undefined if the patch would start a session, and may not. */
  private async touch(
    viewer: Viewer,
    patch: SessionPatch,
    { mayStart }: { mayStart: boolean },
  ): Promise<Session | undefined> {
    const json = await this.redis.state.run(touchSession, {
      session: this.keys.key(viewer),
      set: Object.entries(patch).flatMap(([field, value]) => (value ? [field, value] : [])),
      remove: Object.keys(patch).filter((field) => patch[field] === null),
      mayStart: Number(mayStart),
      idleMs: IDLE_MS,
    });
    return json === null ? undefined : (JSON.parse(json) as Session);
  }
}
