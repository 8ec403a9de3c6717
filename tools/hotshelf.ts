#!/usr/bin/env node
import { existsSync } from 'node:fs';
import { importCommand } from './import-command.js';
import { runningService } from './launcher/address.js';
import { startCommand } from './launcher/start.js';

const USAGE = `Usage: hotshelf COMMAND

  start                   Run the service, with a local Postgres and Redis unless
                          DATABASE_URL and REDIS_URL name others
    --watch               Rebuild and restart when the source changes

  import FILE             Import a catalog into the running service
    --dry-run             Report what would change, and write nothing
    --source NAME         Keep this supplier's ids apart from others'
    --map field=Column    Name a column that is not recognised, such as title=Nombre

Settings come from the environment, then from a .env file in this folder.`;

async function run(argv: string[]): Promise<number> {
  if (argv.includes('--help') || argv.includes('-h')) {
    console.log(USAGE);
    return 0;
  }
  if (existsSync('.env')) process.loadEnvFile();
  const [command, ...args] = argv;
  if (command === 'start') return startCommand(args);
  if (command === 'import') return importCommand(args, runningService());
  console.error(command ? `There is no command "${command}".\n\n${USAGE}` : USAGE);
  return 2;
}

process.exitCode = await run(process.argv.slice(2)).catch((error: Error) => {
  console.error(error.message);
  return 1;
});
