import { mkdtempSync, rmSync, truncateSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test, vi } from 'vitest';
import { importCommand } from '../../tools/import-command.js';
import { freePort, LOOPBACK } from '../../tools/servers/ports.js';
import { startService } from '../support/service.js';
import { csv, rowCount } from './client.js';

const service = await startService();
const folder = mkdtempSync(join(tmpdir(), 'hotshelf-import-'));
afterAll(() => rmSync(folder, { recursive: true }));
vi.stubEnv('INIT_CWD', folder);
writeFileSync(join(folder, 'wares.csv'), csv('Ware,price', 'Cup,2', 'Pot,\u001B[2Jask'));
writeFileSync(join(folder, 'huge.csv'), '');
truncateSync(join(folder, 'huge.csv'), 201 * 1024 * 1024);

async function run(args: string[], adminKey = service.adminKey, url = service.url) {
  const lines: string[] = [];
  for (const stream of ['log', 'error'] as const) {
    vi.spyOn(console, stream).mockImplementation((line: string) => void lines.push(line));
  }
  const code = await importCommand(args, { url, adminKey });
  vi.restoreAllMocks();
  return { code, output: lines.join('\n') };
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

test.each([
  [[], 2, 'Usage'],
  [['wares.csv', '--map', 'title'], 2, 'field=Column'],
  [['gone.csv'], 1, 'no such file'],
  [['huge.csv'], 1, '413'],
  [['.'], 1, 'is a folder'],
  [['wares.csv'], 1, 'map.title'],
])('the arguments %j exit with %i and say "%s"', async (args, code, message) => {
  expect(await run(args)).toEqual({ code, output: expect.stringContaining(message) });
});

test('a wrong key, and a service that is not running, are named', async () => {
  expect(await run(['wares.csv'], 'wrong')).toEqual({ code: 1, output: expect.stringContaining('401') });
  const unused = `http://${LOOPBACK}:${await freePort()}`;
  expect(await run(['wares.csv'], service.adminKey, unused)).toEqual({
    code: 1,
    output: expect.stringContaining('npm start'),
  });
});
