/** For a longer search: `FUZZ_SEED=7 FUZZ_SCALE=20 npx vitest run test/bad-input`. */
const SEED = Number(process.env.FUZZ_SEED ?? 1);
export const SCALE = Number(process.env.FUZZ_SCALE ?? 1);

/** fast-check's parameters. Draws that must differ from each other take different `offset`s. */
export const runs = (count: number, offset = 0) => ({ seed: SEED * 1000 + offset, numRuns: count * SCALE });
