export interface BloomFilterOptions {
  name: string;
  /** How many items it will hold. Past this, it says "maybe" more often. */
  capacity: number;
  /** The share of absent items that get a "maybe". Default: 0.01. */
  errorRate?: number;
}
