const steps: (() => unknown)[] = [];

/** Runs `step` after the test file, before the steps registered earlier. */
export function afterFile(step: () => unknown) {
  steps.push(step);
}

export async function cleanUp() {
  for (const step of steps.splice(0).reverse()) await step();
}
