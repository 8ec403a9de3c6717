const stored = [];

/** Starts a worker. With `freeze`, the process stops dead while it holds a lease and its first matches. */
export function work(service, { options, freeze }) {
  return new Promise((resolve) => {
    let isFirst = true;
    service('MatchPoolService')
      .pools(options)
      .work(async (matches) => {
        if (freeze && isFirst) {
          isFirst = false;
          resolve(matches);
          await new Promise(setImmediate);
          process.kill(process.pid, 'SIGSTOP');
        }
        stored.push(...matches);
      });
    if (!freeze) resolve();
  });
}

export const storedMatches = async () => stored;
