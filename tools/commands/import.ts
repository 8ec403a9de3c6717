import { parseArgs } from 'node:util';
import { importFile } from '../importer/import-file.js';
import { printReport, withProgressBar } from '../importer/print-import.js';
import { runningService } from '../launcher/address.js';
import { type Command, typedPath, UsageError } from './command.js';

export const importCommand: Command = {
  name: 'import',
  usage: `
  import FILE             Import a catalog into the running service
    --dry-run             Report what would change, and write nothing
    --source NAME         Keep this supplier's ids apart from others'
    --map field=Column    Name a column that is not recognised, such as title=Nombre`,

  async run(args) {
    const { values, positionals } = parseArgs({
      args,
      allowPositionals: true,
      options: {
        'dry-run': { type: 'boolean' },
        source: { type: 'string' },
        map: { type: 'string', multiple: true, default: [] },
      },
    });
    const [file, ...others] = positionals;
    if (file === undefined || others.length > 0) throw new UsageError('Name one file to import.');
    const map = Object.fromEntries(values.map.map(fieldAndColumn));
    const options = { dryRun: values['dry-run'], source: values.source, map };

    const service = runningService();
    const report = await withProgressBar((onProgress) =>
      importFile(typedPath(file), service, { ...options, onProgress }),
    );
    printReport(report, service.url);
  },
};

function fieldAndColumn(pair: string): [string, string] {
  const equals = pair.indexOf('=');
  if (equals < 1) throw new UsageError(`--map takes field=Column, such as title=Nombre, not "${pair}".`);
  return [pair.slice(0, equals), pair.slice(equals + 1)];
}
