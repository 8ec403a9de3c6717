/** Months and weeks are in UTC, and a week starts on Monday, as in ISO 8601. */
export const PERIODS = ['all', 'month', 'week'] as const;
export type Period = (typeof PERIODS)[number];

/** Which of a board's rankings is meant. */
export interface PeriodOptions {
  /** Default: `'all'`. */
  period?: Period;
  /** Any moment of that month or week. Default: now. */
  at?: Date;
}

/** A member's place. The rank is one plus the number of members with more points. */
export interface Standing {
  member: string;
  rank: number;
  points: number;
}

/** What your own records say that a member has in one period. */
export interface Total extends PeriodOptions {
  member: string;
  /** Null takes the member off that period's ranking. */
  points: number | null;
  /** Grows with every change to this member's total in this period. */
  version: number;
}
