import { setTimeout as sleep } from 'node:timers/promises';
import { isDatabaseUnavailable, Problem, shopperIdOf } from '@hotshelf/platform';
import { Injectable } from '@nestjs/common';
import { type ProductView, ProductViews } from '../catalog/views/product-views.service.js';
import { ActiveShoppers } from './active-shoppers.service.js';
import { type AudienceQuery, type Report, REPORT_DAYS, type Streak } from './audience.schemas.js';
import { dateOf, type Day, dayOf, daysBetween, today } from './days.js';
import { UniqueVisitors } from './unique-visitors.service.js';

const DEFAULT_REPORT_DAYS = 7;
/** How long a view waits for Postgres to number a new shopper. The work then goes on without it. */
const NUMBERING_WAIT_MS = 1000;

/** How many people view products, and how regularly. */
@Injectable()
export class AudienceService {
  constructor(
    views: ProductViews,
    private readonly visitors: UniqueVisitors,
    private readonly shoppers: ActiveShoppers,
  ) {
    views.onView((view) => this.record(view));
  }

  async report(query: AudienceQuery): Promise<Report> {
    const { productId } = query;
    const [first, last] = rangeOf(query);
    const range = daysBetween(first, last);
    const [uniqueVisitors, days] = await Promise.all([
      this.visitors.count(range, productId),
      Promise.all(range.map((day) => this.reportDay(day, productId))),
    ]);
    return { from: dateOf(first), to: dateOf(last), productId: productId ?? null, uniqueVisitors, days };
  }

  streak(shopperId: string): Promise<Streak> {
    return this.shoppers.streak(today(), shopperId);
  }

  private async reportDay(day: Day, productId: string | undefined): Promise<Report['days'][number]> {
    const [uniqueVisitors, activeShoppers] = await Promise.all([
      this.visitors.count([day], productId),
      this.shoppers.count(day),
    ]);
    return { date: dateOf(day), uniqueVisitors, activeShoppers };
  }

  private async record({ productId, viewer, address }: ProductView): Promise<void> {
    const day = today();
    // First, so that while Redis is down a view ends here and never reaches Postgres.
    await this.visitors.record(day, productId, viewer ?? `address:${address}`);
    const shopperId = viewer && shopperIdOf(viewer);
    if (!shopperId) return;
    const marked = this.shoppers.record(day, shopperId).catch((error: unknown) => {
      if (!isDatabaseUnavailable(error)) throw error;
    });
    await Promise.race([marked, sleep(NUMBERING_WAIT_MS, undefined, { ref: false })]);
  }
}

function rangeOf({ from, to }: AudienceQuery): [first: Day, last: Day] {
  const oldest = today() - REPORT_DAYS + 1;
  const last = to ? dayOf(to) : today();
  const first = from ? dayOf(from) : Math.max(oldest, last - DEFAULT_REPORT_DAYS + 1);
  const invalid = (field: string, message: string): Problem => Problem.invalid([{ field, message }]);
  const tooOld = `Must be ${dateOf(oldest)} or later, since counts are kept for ${REPORT_DAYS} days`;
  if (last < oldest) throw invalid('to', tooOld);
  if (first < oldest) throw invalid('from', tooOld);
  if (first > last) throw invalid('from', `Must not be after ${dateOf(last)}`);
  if (last - first >= REPORT_DAYS) throw invalid('to', `A report covers at most ${REPORT_DAYS} days`);
  return [first, last];
}
