import { writeFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { printTable } from '../../tools/table.js';
import { verdict } from '../harness/verdict.js';
import { barChart } from './chart.js';
import type { Figures } from './rounds.js';

const LABELS = {
  stock: ['Stock Nest', 'Express, CacheInterceptor, throttler'],
  tuned: ['Hand-tuned Nest', 'Fastify, bentocache, rate-limiter-flexible'],
  hotshelf: ['Hotshelf', '@Cached and @RateLimit, on their defaults'],
  ceiling: ["Nest's ceiling", 'Fastify, an empty guard, a constant body'],
  product: ['The service: a product'],
  newest: ['The service: a list by newest'],
  byPrice: ['The service: a list by price'],
} as const;

export type Name = keyof typeof LABELS;

const TARGETS: [subject: Name, against: Name, floor: number, aim?: number][] = [
  ['hotshelf', 'stock', 2.6, 3],
  ['hotshelf', 'tuned', 1.35, 1.5],
  ['hotshelf', 'ceiling', 0.8, 0.9],
  ['product', 'hotshelf', 0.8],
  ['newest', 'product', 0.5],
  ['byPrice', 'product', 0.5],
];

export function printFigures(results: Record<Name, Figures>): void {
  printTable(
    ['A cached, rate-limited GET', 'Per second', 'Node µs', 'Redis µs', 'Load generator µs'],
    Object.entries(results).map(([name, { rate, nodeUs, redisUs, loadUs }]) => [
      LABELS[name as Name][0],
      Math.round(rate).toLocaleString('en'),
      ...[nodeUs, redisUs, loadUs].map((us) => us.toFixed(1)),
    ]),
  );
  printTable(
    ['Target', 'Against', 'Ratio', 'Floor', 'Aim'],
    TARGETS.map(([subject, against, floor, aim]) => {
      const ratio = results[subject].rate / results[against].rate;
      const judge = (target: number): string => `${target}x: ${verdict(ratio >= target)}`;
      return [
        LABELS[subject][0],
        LABELS[against][0],
        `${ratio.toFixed(2)}x`,
        judge(floor),
        aim ? judge(aim) : '',
      ];
    }),
  );
}

export function drawHeadline(results: Record<Name, Figures>): void {
  const bars = (['stock', 'tuned', 'hotshelf', 'ceiling'] as const).map((name) => ({
    label: LABELS[name][0],
    detail: LABELS[name][1],
    value: results[name].rate,
    isOurs: name === 'hotshelf',
  }));
  const setting = `One Node ${process.versions.node.split('.')[0]} process, sharing ${availableParallelism()} cores with Redis and the load. 64 connections, 10,000 products of 1.4 KB.`;
  writeFileSync(
    'docs/headline.svg',
    barChart('A cached, rate-limited GET: requests per second', setting, bars),
  );
}
