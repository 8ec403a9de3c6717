import { cpSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { afterEach, beforeAll, expect, test } from 'vitest';
import { copyCheckout, launch, run, startProject } from './project.js';

const FEATURES_FILE = 'apps/product-service/src/features.ts';
/** Those that name features without being in one's folder. */
const SHARED_TESTS = 'bad-input discovery platform/outage-logs tools/launcher views';

const [project, untouched] = [copyCheckout(), copyCheckout()];
const read = (path: string) => readFileSync(join(project, path), 'utf8');
const filesIn = (folder: string) =>
  readdirSync(join(project, folder), { recursive: true, encoding: 'utf8' })
    .filter((path) => path.endsWith('.ts'))
    .map((path) => join(folder, path));

const features = [...read(FEATURES_FILE).matchAll(/^import { (\w+) } from '(\..*)\/[^/]+';$/gm)].map(
  ([, module, path]) => {
    const folder = join(dirname(FEATURES_FILE), path!).replace(/\/src$/, '');
    return { module: module!, folder, name: basename(folder), source: filesIn(folder).map(read).join('') };
  },
);
type Feature = (typeof features)[number];

/** As "GET /v1/shop", each with the feature that has it, if any. The storefront is not in the API's document. */
const owners = new Map([['GET /', features.find(({ name }) => name === 'storefront')]]);
const removedPaths: string[] = [];

/** The steps of docs/removing-features.md. */
function remove({ module, folder, name }: Feature) {
  const migrations = filesIn('migrations').filter((path) => path.endsWith(`-${name}.ts`));
  const tests = [`test/${name}`, ...(name === 'storefront' ? ['test/browser'] : [])];
  for (const path of [folder, ...migrations, ...tests].filter((each) => existsSync(join(project, each)))) {
    removedPaths.push(path);
    rmSync(join(project, path), { recursive: true });
  }
  const lines = new RegExp(`^.*\\b${module}\\b.*\n`, 'gm');
  writeFileSync(join(project, FEATURES_FILE), read(FEATURES_FILE).replaceAll(lines, ''));
}

/** Runs `npm start` on a new database, and asks every route whether it is there. */
async function expectServiceWithout(removed: Feature[]) {
  rmSync(join(project, '.hotshelf'), { recursive: true, force: true });
  const shop = await startProject(project);
  const body = { title: 'Brass Sundial', variants: [{ price: 1250 }] };
  expect((await shop.admin('POST', '/v1/admin/products', { body })).status).toBe(201);
  const { items } = (await shop.request('GET', '/v1/products?q=sundial')).body;
  expect(items).toMatchObject([{ title: 'Brass Sundial' }]);

  const gone = [];
  for (const route of owners.keys()) {
    const [method, path] = route.replaceAll(/{\w+}/g, 'brass-sundial').split(' ');
    const { status } = await shop.request(method!, path!);
    if (status === 404) gone.push(route);
    if (status >= 500) throw new Error(`${route} answered ${status}`);
  }
  const theirs = [...owners].filter(([, owner]) => removed.includes(owner!));
  expect(gone).toEqual(theirs.map(([route]) => route));
  expect(new Set(theirs.map(([, owner]) => owner)).size).toBe(removed.length);
  return shop;
}

/** The slow suites, which need every feature, are not looked at. */
function brokenTestImports() {
  return filesIn('test')
    .filter((path) => !/^test\/(faults|install|topologies)\//.test(path))
    .flatMap((path) => [...read(path).matchAll(/ from '(\..*)'/g)].map(([, to]) => join(dirname(path), to!)))
    .filter((path) => removedPaths.some((removed) => path.startsWith(`${removed}/`)));
}

beforeAll(async () => {
  writeFileSync(
    join(project, 'tsconfig.json'),
    read('tsconfig.json').replace(/^( *)"strict"/m, '$1"incremental": true,\n$&'),
  );
  const shop = await startProject(project);
  const { paths } = (await shop.request('GET', '/openapi.json')).body;
  for (const [path, methods] of Object.entries<object>(paths)) {
    for (const [method, { operationId }] of Object.entries(methods)) {
      const declaration = `class ${operationId.split('_')[0]} `;
      owners.set(
        `${method.toUpperCase()} ${path}`,
        features.find(({ source }) => source.includes(declaration)),
      );
    }
  }
  await shop.stop();
});

afterEach(() => {
  for (const path of [FEATURES_FILE, ...removedPaths.splice(0)]) {
    cpSync(join(untouched, path), join(project, path), { recursive: true });
  }
});

test('every line of features.ts is tried', () => {
  expect(features.map(({ module }) => module).sort()).toEqual(
    read(FEATURES_FILE)
      .match(/(?<=^ {2})\w+(?=,$)/gm)!
      .sort(),
  );
});

test.each(features)('without $name, its routes are gone and the rest still serve', async (feature) => {
  remove(feature);
  await (await expectServiceWithout([feature])).stop();
  expect(brokenTestImports()).toEqual([]);
});

test('without any feature, the catalog is served, and the checks and the shared tests pass', async () => {
  features.forEach(remove);
  const shop = await expectServiceWithout(features);
  expect(shop.output()).toContain('The shop starts empty');
  expect(await launch(project, 'npm run import -- apps/product-service/sample-catalog.csv').ended).toEqual({
    code: 1,
    output: expect.stringContaining('has no imports feature'),
  });
  await shop.stop();
  await run(project, `npx prettier --write ${FEATURES_FILE} && npm run check`);
  await run(project, `npm test -- ${SHARED_TESTS}`);
});
