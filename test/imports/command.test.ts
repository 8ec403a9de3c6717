import { mkdtempSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { fromPackageRoot } from '../../tools/package-root.js';
import { Child } from '../../tools/servers/child.js';
import { freePort } from '../../tools/servers/ports.js';
import { startService } from '../support/service.js';
import { csv, rowCount } from '../support/imports.js';

const service = await startService();
const folder = mkdtempSync(join(tmpdir(), 'hotshelf-import-'));
afterAll(() => rmSync(folder, { recursive: true }));
writeFileSync(join(folder, 'wares.csv'), csv('Ware,price', 'Cup,2', 'Pot,\u001B[2Jask'));
writeFileSync(join(folder, 'huge.csv'), '');
truncateSync(join(folder, 'huge.csv'), 201 * 1024 * 1024);

async function run(args: string[], settings = {}) {
  const child = new Child([process.execPath, fromPackageRoot('dist/tools/hotshelf.js'), 'import', ...args], {
    name: 'The import',
    // As npm runs a script.
    cwd: fromPackageRoot('.'),
    env: { ...service.env, INIT_CWD: folder, ...settings },
  });
  return { code: await child.exited, output: child.output };
}

test('a dry run says that it wrote nothing', async () => {
  const before = await rowCount(service, 'products');
  const { output } = await run(['wares.csv', '--map', 'title=Ware', '--dry-run']);
  expect(output).toContain('nothing written');
  expect(await rowCount(service, 'products')).toBe(before);
});

test("the command imports a file from the caller's folder, and prints rejected rows harmlessly", async () => {
  const { code, output } = await run(['wares.csv', '--map', 'title=Ware', '--source', 'north']);
  expect(code).toBe(0);
  expect(output).toMatch(/^Imported 1 product with 1 variant: 1 created.*\nRejected 1 row:\n {2}line 3: /);
  expect(output).not.toContain('\u001B');
});

test.concurrent.each([
  [[], 2, 'Usage'],
  [['wares.csv', '--map', 'title'], 2, 'field=Column'],
  [['wares.csv', '--dryrun'], 2, '--dry-run'],
  [['gone.csv'], 1, 'no such file'],
  [['huge.csv'], 1, '413'],
  [['.'], 1, 'is a folder'],
  [['wares.csv'], 1, 'map.title'],
])('the arguments %j exit with %i and say "%s"', async (args, code, message) => {
  expect(await run(args)).toEqual({ code, output: expect.stringContaining(message) });
});

test('a wrong key, and a service that is not running, are named', async () => {
  expect(await run(['wares.csv'], { ADMIN_API_KEY: 'wrong' })).toEqual({
    code: 1,
    output: expect.stringContaining('401'),
  });
  expect(await run(['wares.csv'], { PORT: String(await freePort()) })).toEqual({
    code: 1,
    output: expect.stringContaining('npm start'),
  });
});
