/** Undefined if `parse` refuses in the one way that it may. */
export function unlessRefused<T>(Refusal: new (...args: any[]) => Error, parse: () => T): T | undefined {
  try {
    return parse();
  } catch (error) {
    if (error instanceof Refusal) return undefined;
    throw error;
  }
}
