import { z } from 'zod';
import { textSchema } from '../catalog/products/product-input.schemas.js';
import { FIELDS } from './formats/column-names.js';

/** An import lists this many of its rejected rows, and counts them all. */
export const MAX_LISTED_REJECTIONS = 10_000;

const column = textSchema(255).min(1);

export const importQuerySchema = z
  .object({
    dryRun: z.stringbool().optional().describe('Report what would happen, and write nothing'),
    source: textSchema(100).min(1).optional().describe('Who the file is from; keeps two suppliers apart'),
    ...Object.fromEntries(FIELDS.map((field) => [`map.${field}`, column.optional()])),
  })
  // Option columns are numbered without limit, so not every `map.` parameter can be listed.
  .catchall(column)
  .superRefine((query, context) => {
    for (const name of Object.keys(query).filter((key) => !/^(dryRun|source|map\.\w+)$/.test(key))) {
      context.addIssue({ code: 'custom', path: [name], message: 'Use dryRun, source or map.<field>' });
    }
  });
export type ImportQuery = z.output<typeof importQuerySchema>;

/** `map.title=Nombre` becomes `{ title: 'Nombre' }`. */
export function columnMap(query: ImportQuery): Record<string, string> {
  const mapped = Object.entries(query).filter(([name]) => name.startsWith('map.'));
  return Object.fromEntries(mapped.map(([name, value]) => [name.slice('map.'.length), String(value)]));
}

export const acceptedImportSchema = z.object({ id: z.uuid() });
export type AcceptedImport = z.output<typeof acceptedImportSchema>;

export const importReportSchema = z.object({
  id: z.uuid(),
  status: z.enum(['queued', 'running', 'succeeded', 'failed']),
  dryRun: z.boolean(),
  progress: z.number().describe('From 0 to 1'),
  products: z.int().describe('Created, updated or found unchanged'),
  variants: z.int(),
  created: z.int(),
  updated: z.int(),
  rejected: z
    .array(z.object({ line: z.int(), reason: z.string() }))
    .describe(`Up to ${MAX_LISTED_REJECTIONS} rows, in line order, once the import has ended`),
  rejectedTotal: z.int(),
  error: z.string().nullable(),
});
export type ImportReport = z.output<typeof importReportSchema>;
