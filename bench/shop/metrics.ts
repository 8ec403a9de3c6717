import { currentShop } from './shop.js';

/** Resolves to a function that sums the series of a replica's `/metrics` that start with some text. */
export async function scrape(replica: string): Promise<(series: string) => number> {
  const reply = await fetch(`${replica}/metrics`, {
    headers: { authorization: `Bearer ${currentShop().adminKey}` },
  });
  const lines = (await reply.text()).split('\n');
  return (series) => {
    const matching = lines.filter((line) => line.startsWith(series));
    if (matching.length === 0) throw new Error(`/metrics has no ${series}.`);
    return matching.reduce((sum, line) => sum + Number(line.slice(line.lastIndexOf(' '))), 0);
  };
}
