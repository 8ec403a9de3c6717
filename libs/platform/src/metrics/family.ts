export interface Sample {
  labels: Record<string, string | number>;
  value: number;
  /** For the parts of a histogram, whose names have a suffix. */
  metricName?: string;
}

/** One metric as it stands at a scrape, in the plain form that prom-client turns into text. */
export interface Family {
  type: 'counter' | 'gauge' | 'histogram';
  name: string;
  help: string;
  values: Sample[];
  aggregator: 'first';
}

export function family(type: Family['type'], name: string, help: string, values: Sample[]): Family {
  return { type, name, help, values, aggregator: 'first' };
}

/** One sample for each field of `counts`, with the field's name as the value of `label`. */
export function samplesBy(
  label: string,
  counts: Record<string, number>,
  shared?: Sample['labels'],
): Sample[] {
  return Object.entries(counts).map(([name, value]) => ({ labels: { ...shared, [label]: name }, value }));
}
