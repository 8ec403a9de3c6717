import { existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { queryOnce } from '../../tools/servers/postgres.js';
import { copyCheckout, run, startProject } from './project.js';

// The tests continue one another's work on one project, since each build takes a while.
const project = copyCheckout();
const SOURCE = 'apps/product-service/src';
const ENTITY = `${SOURCE}/gift-cards/gift-card.entity.ts`;
const START_BUILT = 'node dist/tools/hotshelf.js start';
const GENERATE_BUILT = 'node dist/tools/migrations/generate.js';

const read = (path: string) => readFileSync(join(project, path), 'utf8');
const edit = (path: string, from: string | RegExp, to: string) =>
  writeFileSync(
    join(project, path),
    read(path).replace(from, () => to),
  );
const migrations = () => readdirSync(join(project, 'migrations')).sort();
const lastMigration = () => `migrations/${migrations().at(-1)}`;

test('the untouched project needs no migration', async () => {
  const before = migrations();
  expect(await run(project, 'npm run migration:generate -- nothing')).toContain('No changes');
  await expect(run(project, `${GENERATE_BUILT} ../up`)).rejects.toThrow('Give one name');
  expect(migrations()).toEqual(before);
});

test('what nest generate and migration:generate write passes the checks, boots and serves', async () => {
  for (const what of ['module notes', 'controller notes', 'service notes', 'resource gift-cards']) {
    await run(project, `npx nest g ${what}`);
  }
  expect(read(`${SOURCE}/features.ts`)).toMatch(/GiftCardsModule,\s+NotesModule,/);
  expect(read(`${SOURCE}/app.module.ts`)).not.toContain('Notes');
  expect(read(`${SOURCE}/notes/notes.module.ts`)).toMatch(/\[NotesController\].*\[NotesService\]/s);
  expect(readdirSync(join(project, SOURCE, 'notes'))).toHaveLength(3);

  // Text that means something to JavaScript or to the layout, and a column that TypeORM keeps a record of.
  const motto = '`${a}` \\n $1, "b" c FOREIGN KEY d';
  edit(
    ENTITY,
    'name!: string;',
    `name!: string;
    @Column('text', { default: ${JSON.stringify(motto)} }) motto!: string;
    @Column({ type: 'text', generatedType: 'STORED', asExpression: "name || '!'" }) shout!: string;`,
  );
  writeFileSync(
    join(project, 'migrations/4000000000000-from-a-fast-clock.ts'),
    'export class FromAFastClock4000000000000 { async up(): Promise<void> {} }',
  );
  await run(project, 'npm run format');
  // The user's own database is never asked: it would refuse.
  await run(project, 'npm run migration:generate -- addGiftCards', { DATABASE_URL: 'not even a URL' });
  expect(lastMigration()).toBe('migrations/4000000000001-add-gift-cards.ts');
  await run(project, 'npm run check');

  const { admin, request, stop } = await startProject(project, START_BUILT);
  expect(await run(project, `${GENERATE_BUILT} again`)).toContain('No changes');
  const cards = '/v1/admin/gift-cards';
  expect((await request('GET', cards)).status).toBe(401);
  expect((await admin('POST', cards, { body: { name: 5 } })).status).toBe(400);
  const { id } = (await admin('POST', cards, { body: { name: 'Ten' } })).body;
  const other = (await admin('POST', cards, { body: { name: 'Other' } })).body.id;
  expect((await admin('DELETE', `${cards}/${other}`)).status).toBe(204);
  expect((await admin('GET', `${cards}/${other}`)).body.code).toBe('gift_card_not_found');
  await admin('PUT', `${cards}/${id}`, { body: { name: 'Twenty' } });
  expect((await admin('GET', cards)).body.items).toEqual([{ id, name: 'Twenty', motto, shout: 'Twenty!' }]);
  expect((await admin('GET', `${cards}?after=${id}`)).body.items).toEqual([]);
  await stop();
});

test('a migration that drops a column says so, and is not applied until it has been read', async () => {
  edit(ENTITY, /@Column\('text', \{ default.*?motto!: string;/s, '');
  edit(
    `${SOURCE}/catalog/products/product.entity.ts`,
    '  title!: string;',
    "  title!: string;\n@Column('text', { nullable: true }) subtitle?: string;",
  );
  const warning = 'DROPS THE COLUMN "gift_cards"."motto" and all its values';
  expect(await run(project, 'npm run migration:generate -- drop-motto')).toContain(warning);
  expect(read(lastMigration())).toContain(warning);
  expect(read(lastMigration()).match(/.*"products".*/g)).toEqual([
    '      ALTER TABLE "products" ADD "subtitle" text;',
    '      ALTER TABLE "products" DROP COLUMN "subtitle";',
  ]);
  await expect(startProject(project)).rejects.toThrow('Read it, then delete this line');

  edit(`dist/${lastMigration().replace(/ts$/, 'js')}`, /.*delete this line.*/, '');
  const { shown, stop } = await startProject(project, START_BUILT);
  expect(await queryOnce(shown('Postgres'), 'SELECT * FROM gift_cards')).toEqual([
    { id: expect.any(String), name: 'Twenty', shout: 'Twenty!' },
  ]);
  await stop();
});

test('a required column gets a warning, and its migration can be deleted while the service runs', async () => {
  edit(lastMigration(), /.*delete this line.*/, '');
  const builtMain = () => statSync(join(project, 'dist', SOURCE, 'main.js')).birthtimeMs;
  const before = builtMain();
  edit(ENTITY, 'name!: string;', "name!: string;\n@Column('integer') balance!: number;");
  const output = await run(project, 'npm run migration:generate -- add-balance');
  expect(output.match(/WARNING: .* has no default/g)).toEqual([
    'WARNING: "gift_cards"."balance" has no default',
  ]);

  const built = join(project, 'dist', lastMigration().replace(/ts$/, 'js'));
  await run(project, 'npx nest build');
  expect(existsSync(built)).toBe(true);
  rmSync(join(project, lastMigration()));
  await run(project, 'npx nest build');
  expect(existsSync(built)).toBe(false);
  // Still the same file, so no build has taken the code from under a running service.
  expect(builtMain()).toBe(before);
});

test('a route added to a generated controller is told to say who may call it', async () => {
  const controller = `${SOURCE}/notes/notes.controller.ts`;
  edit(controller, '{ Controller }', '{ Controller, Get }');
  edit(controller, '{}', '{ @Get() list(): void {} }');
  await expect(startProject(project)).rejects.toThrow(
    'Nothing says who may call NotesController.list. Add @Public(), @Storefront()',
  );
});
