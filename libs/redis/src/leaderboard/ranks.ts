import type { Places } from './leaderboard.lua.js';
import type { Standing } from './leaderboard.types.js';

export function toStandings(places: Places | null | undefined): Standing[] {
  if (!places) return [];
  const [start, higher, entries] = places;
  const standings: Standing[] = [];
  for (let index = 0; index < entries.length; index += 2) {
    standings.push({ member: entries[index]!, rank: 0, points: Number(entries[index + 1]) });
  }
  return shareRanks(standings, start, higher);
}

/** Ranks consecutive places from `start`. The first may tie with those before it, so it follows the `higher` ones. */
export function shareRanks(standings: Standing[], start = 0, higher = 0): Standing[] {
  for (const [index, standing] of standings.entries()) {
    const above = standings[index - 1];
    if (!above) standing.rank = higher + 1;
    else standing.rank = above.points === standing.points ? above.rank : start + index + 1;
  }
  return standings;
}
