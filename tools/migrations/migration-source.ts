import type { Changes } from './pending-changes.js';

/** Statements that cannot be right without a person's word, and what each would do. */
const LOSSES: [RegExp, string][] = [
  [/^DROP TABLE (\S+).*/s, 'DROPS THE TABLE $1 and all its rows'],
  [/^ALTER TABLE (\S+) DROP COLUMN (.+)/s, 'DROPS THE COLUMN $1.$2 and all its values'],
  [
    /^ALTER TABLE (\S+) RENAME COLUMN (.+) TO (.+)/s,
    'guesses that $1.$2 was renamed to $3, and keeps its values',
  ],
  [/^ALTER TABLE (\S+) ALTER COLUMN (\S+) TYPE .*/s, 'converts the values of $1.$2, which may round them'],
  [/^ALTER TABLE (\S+) DROP CONSTRAINT (.+)/s, 'drops the constraint $2 of $1'],
  [/^DROP INDEX (.+)/s, 'drops the index $1'],
];

/** The service applies a migration unasked, and in watch mode as soon as it is written. */
const REFUSAL = "DO $$ BEGIN RAISE 'This migration may lose data. Read it, then delete this line.'; END $$";

/** TypeORM creates it only while an entity needs it, and a migration outlives its entity. */
const METADATA_TABLE =
  'CREATE TABLE IF NOT EXISTS "typeorm_metadata" ("type" varchar NOT NULL, "database" varchar, ' +
  '"schema" varchar, "table" varchar, "name" varchar, "value" text)';

/** What these statements would take away, in words. */
export function lossesOf(statements: string[]): string[] {
  return statements.flatMap((sql) =>
    LOSSES.filter(([pattern]) => pattern.test(sql)).map(([pattern, loss]) => sql.replace(pattern, loss)),
  );
}

/** The columns that these statements add with no value for the rows that exist. */
export function unfilledColumnsOf(statements: string[]): string[] {
  return statements.flatMap((sql) => {
    const [, table, column, definition = ''] = /^ALTER TABLE (\S+) ADD ("[^"]+") (.*)/s.exec(sql) ?? [];
    const isUnfilled =
      /\bNOT NULL\b/.test(definition) && !/\b(DEFAULT|GENERATED|\w*SERIAL)\b/.test(definition);
    return isUnfilled ? [`${table}.${column}`] : [];
  });
}

/** The text of a migration's file, yet to be formatted. */
export function migrationSource(className: string, { up, down }: Changes): string {
  const warnings = lossesOf(up).map((loss) => `-- WARNING: this migration ${loss}.`);
  const first = [
    ...(warnings.length > 0 ? [[...warnings, REFUSAL].join('\n      ')] : []),
    ...(up.some((sql) => sql.includes('"typeorm_metadata"')) ? [METADATA_TABLE] : []),
  ];
  return `import type { MigrationInterface, QueryRunner } from 'typeorm';

    export class ${className} implements MigrationInterface {
      ${method('up', [...first, ...up])}

      ${method('down', down)}
    }`;
}

function method(name: string, statements: string[]): string {
  const sql = statements.map((statement) => `      ${layOut(statement)};\n`).join('');
  return `async ${name}(runner: QueryRunner): Promise<void> {
    await runner.query(\`\n${sql.replace(/\\|`|\$\{/g, '\\$&')}    \`);
  }`;
}

/** Breaks a long statement into lines. Text in quotes is matched first, so that it is left as it is. */
function layOut(sql: string): string {
  const [, head, body] = /^(CREATE TABLE [^(]+\()(.*)\)$/s.exec(sql) ?? [];
  if (body === undefined) {
    return sql.replace(/('[^']*')| (?=FOREIGN KEY )/g, (_, quoted?: string) => quoted ?? '\n        ');
  }
  const lines = body.replace(
    /('[^']*')|, (?=CONSTRAINT |"[^"]+" )/g,
    (_, quoted?: string) => quoted ?? ',\n        ',
  );
  return `${head}\n        ${lines}\n      )`;
}
