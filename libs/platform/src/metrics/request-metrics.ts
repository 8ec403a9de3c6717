import { Injectable } from '@nestjs/common';
import type { FastifyInstance } from 'fastify';
import { family, type Family, type Sample, samplesBy } from './family.js';

const DURATION = 'hotshelf_http_request_duration_seconds';
const BUCKETS_MS = [1, 2.5, 5, 10, 25, 50, 100, 250, 500, 1000, 2500, 10_000, Infinity];
const USUAL_METHODS = new Set(['GET', 'HEAD', 'POST', 'PUT', 'PATCH', 'DELETE', 'OPTIONS']);

interface Tally {
  labels: { route: string; method: string };
  byStatus: Record<number, number>;
  byBucket: number[];
  totalMs: number;
}

/** Counts requests in plain numbers: prom-client would hash the labels of each one, which a cached read would feel. */
@Injectable()
export class RequestMetrics {
  private readonly byRoute = new Map<string, Map<string, Tally>>();

  /** A route is named by its template, so no caller can add a label. */
  watch(fastify: FastifyInstance): void {
    fastify.addHook('onResponse', ({ routeOptions, method }, { statusCode, elapsedTime }, done) => {
      const tally = this.tallyOf(
        routeOptions.url ?? 'unmatched',
        USUAL_METHODS.has(method) ? method : 'other',
      );
      tally.byStatus[statusCode] = (tally.byStatus[statusCode] ?? 0) + 1;
      tally.byBucket[BUCKETS_MS.findIndex((limitMs) => elapsedTime <= limitMs)]!++;
      tally.totalMs += elapsedTime;
      done();
    });
  }

  families(): Family[] {
    const tallies = [...this.byRoute.values()].flatMap((byMethod) => [...byMethod.values()]);
    const answered = tallies.flatMap(({ byStatus, labels }) => samplesBy('status', byStatus, labels));
    return [
      family('counter', 'hotshelf_http_requests_total', 'Requests answered.', answered),
      family('histogram', DURATION, 'Time to answer a request.', tallies.flatMap(histogramOf)),
    ];
  }

  private tallyOf(route: string, method: string): Tally {
    let byMethod = this.byRoute.get(route);
    if (!byMethod) this.byRoute.set(route, (byMethod = new Map()));
    let tally = byMethod.get(method);
    if (!tally) {
      tally = { labels: { route, method }, byStatus: {}, byBucket: BUCKETS_MS.map(() => 0), totalMs: 0 };
      byMethod.set(method, tally);
    }
    return tally;
  }
}

function histogramOf({ labels, byBucket, totalMs }: Tally): Sample[] {
  let count = 0;
  const buckets = BUCKETS_MS.map((limitMs, index) => ({
    metricName: `${DURATION}_bucket`,
    labels: { ...labels, le: limitMs === Infinity ? '+Inf' : limitMs / 1000 },
    value: (count += byBucket[index]!),
  }));
  return [
    ...buckets,
    { metricName: `${DURATION}_sum`, labels, value: totalMs / 1000 },
    { metricName: `${DURATION}_count`, labels, value: count },
  ];
}
