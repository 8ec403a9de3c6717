/** A point where code under test waits until the test lets it pass. */
export function barrier() {
  let arrive!: () => void;
  let open!: () => void;
  const reached = new Promise<void>((resolve) => (arrive = resolve));
  const opened = new Promise<void>((resolve) => (open = resolve));
  return { reached, opened, open, wait: () => (arrive(), opened) };
}
