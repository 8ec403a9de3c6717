import { defineStream } from '@hotshelf/redis';

/** Whose totals changed, and when. It holds no amount, so that a repeat has nothing to count twice. */
export interface PointsAwarded {
  alias: string;
  at: string;
}

export const pointsAwarded = defineStream<PointsAwarded>('points');
