import { ConsoleLogger } from '@nestjs/common';
import type { Settings } from '../config/settings.js';

const URL_PASSWORD = /(:\/\/[^\s:/"]*:)[^\s/"]*@/g;
const QUERY_PASSWORD = /([?&]\w*password=)[^\s&"\\]+/gi;
/** Nest has a line for every module and route, which would bury the few that matter at boot. */
const WIRING = new Set<unknown>(['InstanceLoader', 'RoutesResolver', 'RouterExplorer']);

/** Writes one JSON object a line, masking our keys and any URL's password, whoever logged them. */
export class JsonLogger extends ConsoleLogger {
  private readonly secrets: string[];

  constructor({ logLevel, adminApiKey, storefrontApiKey, jwt }: Settings) {
    super({ json: true, flattenParams: true, logLevels: [logLevel] });
    this.secrets = [adminApiKey, storefrontApiKey, jwt && 'secret' in jwt ? jwt.secret : undefined]
      .filter((secret) => secret !== undefined)
      .map((secret) => JSON.stringify(secret).slice(1, -1));
  }

  override log(message: unknown, ...rest: unknown[]): void {
    if (WIRING.has(rest.at(-1))) this.debug(message, ...rest);
    else super.log(message, ...rest);
  }

  protected override stringifyJsonLogObject(record: Record<string, unknown>): string {
    const line = super
      .stringifyJsonLogObject(record)
      .replace(URL_PASSWORD, '$1***@')
      .replace(QUERY_PASSWORD, '$1***');
    return this.secrets.reduce((masked, secret) => masked.replaceAll(secret, '***'), line);
  }
}
