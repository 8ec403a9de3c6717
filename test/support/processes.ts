import { execFileSync } from 'node:child_process';
import { expect } from 'vitest';

function liveProcesses() {
  return execFileSync('ps', ['-A', '-o', 'pid=,ppid=,pgid=,stat='], { encoding: 'utf8' })
    .trim()
    .split('\n')
    .map((line) => line.trim().split(/\s+/))
    .filter(([, , , state]) => !state!.startsWith('Z'))
    .map(([pid, parent, group]) => ({ pid: Number(pid), parent: Number(parent), group: Number(group) }));
}

/** Every process that `root` started, directly or not. */
export function family(root: number, all = liveProcesses()): number[] {
  const children = all.filter(
    ({ pid, parent, group }) => pid !== root && (parent === root || group === root),
  );
  return children.flatMap(({ pid }) => [pid, ...family(pid, all)]);
}

export const stillAlive = (pids: number[]) => liveProcesses().filter(({ pid }) => pids.includes(pid));
export const expectGone = (pids: number[]) => expect.poll(() => stillAlive(pids)).toEqual([]);
