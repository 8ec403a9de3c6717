import { Idempotency, Outbox, Problem } from '@hotshelf/platform';
import { type Period, PERIODS, periodStart } from '@hotshelf/redis';
import { Injectable } from '@nestjs/common';
import { Aliases } from '../aliases.service.js';
import type { Award, Awarded } from '../loyalty.schemas.js';
import { pointsAwarded } from './points-events.js';

const RECORD = `
  WITH entry AS (INSERT INTO loyalty_ledger (shopper_id, points, awarded_at) VALUES ($1, $2, $3))
  INSERT INTO loyalty_totals AS held (period, starts_at, alias, points)
  SELECT period, starts_at, $4, $2 FROM unnest($5::text[], $6::timestamptz[]) AS periods (period, starts_at)
  ON CONFLICT (period, starts_at, alias) DO UPDATE
    SET points = held.points + excluded.points, version = held.version + 1
    WHERE abs(held.points + excluded.points) <= ${Number.MAX_SAFE_INTEGER}
  RETURNING period, points`;

@Injectable()
export class PointsService {
  constructor(
    private readonly idempotency: Idempotency,
    private readonly outbox: Outbox,
    private readonly aliases: Aliases,
  ) {}

  /** The ledger's entry, the three totals and the event commit together. */
  award({ shopperId, points }: Award, key: string | undefined): Promise<Awarded> {
    return this.idempotency.once(
      { scope: 'points', key, fingerprint: [shopperId, points] },
      async (manager) => {
        const at = new Date();
        const alias = this.aliases.of(shopperId);
        const starts = PERIODS.map((period) => periodStart(period, at));
        const totals = await manager.query<{ period: Period; points: number }[]>(RECORD, [
          shopperId,
          points,
          at,
          alias,
          PERIODS,
          starts,
        ]);
        // The statement leaves out a total that would become too large.
        if (totals.length < PERIODS.length) {
          throw new Problem(
            409,
            'points_out_of_range',
            `A shopper's points must stay within ±${Number.MAX_SAFE_INTEGER}.`,
          );
        }
        await this.outbox.publish(manager, pointsAwarded, { alias, at: at.toISOString() });
        return { shopperId, points, total: totals.find(({ period }) => period === 'all')!.points };
      },
    );
  }
}
