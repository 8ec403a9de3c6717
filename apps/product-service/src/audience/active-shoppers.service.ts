import { Database } from '@hotshelf/platform';
import { Cached, type Keyspace, RedisService } from '@hotshelf/redis';
import { Injectable } from '@nestjs/common';
import { countRun, markActive } from './audience.lua.js';
import type { Streak } from './audience.schemas.js';
import { dateOf, type Day, daysBetween, startMs } from './days.js';

const MAX_STREAK_DAYS = 365;
/** Most streaks are short, so one call looks no further back than this. */
const DAYS_PER_CALL = 14;

// An insert that conflicts still uses up a number, so a known shopper must not reach it.
const FIND_OR_GIVE_BIT = `
  WITH known AS (SELECT bit FROM shopper_bits WHERE shopper_id = $1),
  given AS (
    INSERT INTO shopper_bits (shopper_id) SELECT $1 WHERE NOT EXISTS (SELECT FROM known)
    ON CONFLICT (shopper_id) DO UPDATE SET shopper_id = excluded.shopper_id
    RETURNING bit
  )
  SELECT bit FROM known UNION ALL SELECT bit FROM given`;

/** Who was active when: a bitmap for each day, with one bit for each shopper. */
@Injectable()
export class ActiveShoppers {
  private readonly keys: Keyspace;

  constructor(
    private readonly redis: RedisService,
    private readonly database: Database,
  ) {
    this.keys = redis.keyspace('audience');
  }

  async record(day: Day, shopperId: string): Promise<void> {
    await this.redis.state.run(markActive, {
      bitmap: this.key(day),
      bit: await this.bitOf(shopperId),
      expiresAtMs: String(startMs(day + 1 + MAX_STREAK_DAYS)),
    });
  }

  count(day: Day): Promise<number> {
    return this.redis.state.call((client) => client.bitcount(this.key(day)));
  }

  /** A streak that reached yesterday is alive until `today` ends. */
  async streak(today: Day, shopperId: string): Promise<Streak> {
    const bit = await this.bitOf(shopperId);
    const [runToday, runBefore] = await Promise.all([
      this.redis.state.run(countRun, { bitmaps: [this.key(today)], bit }),
      this.runEndingOn(today - 1, bit),
    ]);
    return { days: Math.min(runToday + runBefore, MAX_STREAK_DAYS), activeToday: runToday === 1 };
  }

  private async runEndingOn(last: Day, bit: string): Promise<number> {
    const bitmaps = daysBetween(last - DAYS_PER_CALL + 1, last).map((day) => this.key(day));
    const run = await this.redis.state.run(countRun, { bitmaps: bitmaps.reverse(), bit });
    return run < DAYS_PER_CALL ? run : run + (await this.runEndingOn(last - run, bit));
  }

  /** Shoppers are numbered as they come: as an offset, the id 4000000000 would make a key of 500 MB. */
  @Cached({ ttl: '7d' })
  private async bitOf(shopperId: string): Promise<string> {
    const [row] = await this.database.query<{ bit: number }>(FIND_OR_GIVE_BIT, [shopperId]);
    return String(row!.bit);
  }

  private key(day: Day): string {
    return this.keys.grouped('active', dateOf(day));
  }
}
