import { Database } from '@hotshelf/platform';
import { type Period, PERIODS, periodStart, type Standing, type Total } from '@hotshelf/redis';
import { Injectable } from '@nestjs/common';
import type { PointsAwarded } from '../points/points-events.js';

/** One period's ranking. */
export interface When {
  period: Period;
  at: Date;
}

const SCAN_ROWS = 5000;
/** How far replicas' clocks may differ on which week or month it is. */
const CLOCK_SKEW_MS = 600_000;

const IN_PERIOD = 'period = $1 AND starts_at = $2';

/** The totals in Postgres: what the boards are built from, and the same answers while they cannot give them. */
@Injectable()
export class Totals {
  constructor(private readonly database: Database) {}

  top(when: When, limit: number): Promise<Standing[]> {
    return this.ranked(
      when,
      `SELECT alias, points FROM loyalty_totals WHERE ${IN_PERIOD} ORDER BY points DESC, alias DESC LIMIT $3`,
      limit,
    );
  }

  among(when: When, aliases: string[]): Promise<Standing[]> {
    return this.ranked(
      when,
      `SELECT wanted.alias, coalesce(points, 0) AS points FROM unnest($3::text[]) AS wanted (alias)
       LEFT JOIN loyalty_totals held ON ${IN_PERIOD} AND held.alias = wanted.alias`,
      aliases,
    );
  }

  async rank(when: When, alias: string): Promise<Standing | null> {
    const [standing] = await this.inPeriod<Standing>(
      when,
      `SELECT alias AS member, points,
         1 + (SELECT count(*) FROM loyalty_totals WHERE ${IN_PERIOD} AND points > mine.points) AS rank
       FROM loyalty_totals mine WHERE ${IN_PERIOD} AND alias = $3`,
      alias,
    );
    return standing ?? null;
  }

  /** The totals that an award went into, as they are now. */
  changed({ alias, at }: PointsAwarded): Promise<Total[]> {
    return this.database.query(
      `SELECT period, starts_at AS at, alias AS member, points, version FROM loyalty_totals
       JOIN unnest($1::text[], $2::timestamptz[]) AS periods (period, starts_at) USING (period, starts_at)
       WHERE alias = $3`,
      [PERIODS, PERIODS.map((period) => periodStart(period, new Date(at))), alias],
    );
  }

  /** The periods that are running. One that begins during the scan is filled by its events. */
  async *scan(): AsyncIterable<Total[]> {
    const moments = [Date.now() - CLOCK_SKEW_MS, Date.now() + CLOCK_SKEW_MS];
    for (const period of PERIODS) {
      const starts = new Set(moments.map((moment) => periodStart(period, new Date(moment)).getTime()));
      for (const start of starts) yield* this.scanPeriod({ period, at: new Date(start) });
    }
  }

  /** Everyone who ever got points, which does not change when a week or month ends. */
  count(): Promise<number> {
    return this.database.count(`SELECT count(*) FROM loyalty_totals WHERE period = 'all'`);
  }

  private async *scanPeriod(when: When): AsyncIterable<Total[]> {
    const batches = this.database.scan<Total>(
      `SELECT alias AS member, points, version FROM loyalty_totals
       WHERE alias > $1 AND period = $2 AND starts_at = $3 ORDER BY alias LIMIT ${SCAN_ROWS}`,
      { key: 'member', after: '' },
      [when.period, periodStart(when.period, when.at)],
    );
    for await (const rows of batches) yield rows.map((row) => Object.assign(row, when));
  }

  private ranked(when: When, rowsSql: string, parameter: unknown): Promise<Standing[]> {
    return this.inPeriod(
      when,
      `SELECT alias AS member, rank() OVER (ORDER BY points DESC), points FROM (${rowsSql}) chosen
       ORDER BY points DESC, alias COLLATE "C" DESC`,
      parameter,
    );
  }

  private inPeriod<Row>({ period, at }: When, sql: string, parameter: unknown): Promise<Row[]> {
    return this.database.query(sql, [period, periodStart(period, at), parameter]);
  }
}
