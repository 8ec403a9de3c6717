export function percentile(values: number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length * share)]!;
}

export function median(values: number[]): number {
  return percentile(values, 0.5);
}
