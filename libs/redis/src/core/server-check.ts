import { Logger } from '@nestjs/common';
import type { Redis } from 'ioredis';
import { OLDEST_REDIS } from './oldest-version.js';

const SCHEMES: Record<string, string> = { cluster: 'redis+cluster://', sentinel: 'redis+sentinel://' };

/** What the masters of one role say about themselves. It asks with `INFO`, since hosted servers forbid `CONFIG`. */
export class ServerCheck {
  /** Why nothing can work on these servers, and the fix. */
  defect: string | undefined;
  /** Why what must last cannot be kept on these servers, and the fix. */
  evictionRisk: string | undefined;
  /** Names the server processes. Undefined if one of them refuses `INFO`. */
  incarnation: string | undefined;

  constructor(
    private readonly role: string,
    private readonly isCluster: boolean,
  ) {}

  /** Takes each master's report, and logs a problem when it is new. */
  read(reports: string[]): void {
    const defect = reports.map((report) => this.#defectIn(report)).find(Boolean);
    const evictionRisk = this.role === 'state' ? reports.map(evictionRiskIn).find(Boolean) : undefined;
    const context = `Redis:${this.role}`;
    if (defect && defect !== this.defect) Logger.error(defect, undefined, context);
    if (evictionRisk && evictionRisk !== this.evictionRisk) Logger.warn(evictionRisk, context);
    this.defect = defect;
    this.evictionRisk = evictionRisk;
    const runIds = reports.flatMap((report) => field(report, 'run_id') ?? []);
    this.incarnation = runIds.length === reports.length ? runIds.sort().join() : undefined;
  }

  #defectIn(report: string): string | undefined {
    const version = field(report, 'redis_version');
    if (version && parseInt(version) < OLDEST_REDIS) {
      return `The ${this.role} Redis is version ${version}. Upgrade it to Redis ${OLDEST_REDIS} or later, or to Valkey.`;
    }
    if (report && !field(report, 'run_id')) {
      return `The ${this.role} Redis has no run_id in INFO, so a restart that brings old values back would go unseen. Connect to it without the proxy.`;
    }
    const mode = field(report, '(?:redis|server)_mode') ?? '';
    if (this.isCluster || !SCHEMES[mode]) return undefined;
    return `The ${this.role} Redis runs in ${mode} mode. Start its URL with ${SCHEMES[mode]} (rediss for TLS).`;
  }
}

/** A user that may not run `INFO` can still limit rates, so that refusal is no outage. */
export async function reportOf(master: Redis): Promise<string> {
  return master.info().catch((error: Error) => {
    if (error.name === 'ReplyError' && /^(NOPERM|ERR unknown command)/.test(error.message)) return '';
    throw error;
  });
}

function evictionRiskIn(report: string): string | undefined {
  const policy = field(report, 'maxmemory_policy');
  if (policy === 'noeviction') return undefined;
  const refusal = 'so it is not trusted with locks, queues, streams or match pools';
  if (!report) return `The state Redis refuses INFO and may evict, ${refusal}. Give its user +info.`;
  return (
    policy &&
    `The state Redis has maxmemory-policy ${policy}, ${refusal}. Set maxmemory-policy noeviction on every ` +
      'node. Cached values may have an evicting Redis of their own.'
  );
}

function field(report: string, name: string): string | undefined {
  return new RegExp(`^${name}:(\\S+)`, 'm').exec(report)?.[1];
}
