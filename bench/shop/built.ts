import { pathToFileURL } from 'node:url';

/** A module of the built service. Its source cannot run here, since only `nest build` resolves the path aliases. */
export function built<Module>(path: string): Promise<Module> {
  return import(pathToFileURL(`dist/apps/product-service/src/${path}.js`).href) as Promise<Module>;
}
