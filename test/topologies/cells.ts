/** Each server is found on the PATH, or else installed from conda-forge. */
const SERVERS = {
  redis7: { program: 'redis-server', version: 7 },
  redis8: { program: 'redis-server', version: 8 },
  valkey: { program: 'valkey-server', version: 9 },
};
const TOPOLOGIES = ['single', 'sentinel', 'cluster'] as const;

/** One project each: `npm run test:topologies -- --project cluster-redis8`. */
export const CELLS = TOPOLOGIES.flatMap((topology) =>
  Object.entries(SERVERS).map(([name, server]) => ({ name: `${topology}-${name}`, topology, server })),
);
