import { existsSync } from 'node:fs';
import { UsageError } from './commands/command.js';
import { importCommand } from './commands/import.js';
import { newCommand } from './commands/new.js';
import { startCommand } from './commands/start.js';
import { tokenCommand } from './commands/token.js';
import { printable } from './printable.js';

const COMMANDS = [startCommand, importCommand, tokenCommand, newCommand];

const USAGE = `Usage: hotshelf COMMAND
${COMMANDS.map(({ usage }) => usage).join('\n')}

Settings come from the environment, then from a .env file in this folder.`;

/** Returns the exit code: 0 done, 1 failed, 2 wrong usage. */
async function run(argv: string[]): Promise<number> {
  if (argv.includes('--help') || argv.includes('-h')) {
    console.log(USAGE);
    return 0;
  }
  const [name, ...args] = argv;
  const command = COMMANDS.find((each) => each.name === name);
  if (!command) {
    console.error(name ? `There is no command "${name}".\n\n${USAGE}` : USAGE);
    return 2;
  }
  try {
    if (existsSync('.env')) process.loadEnvFile();
    await command.run(args);
    return 0;
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    console.error(printable(message));
    if (!(error instanceof UsageError || String(code).startsWith('ERR_PARSE_ARGS'))) return 1;
    console.error(`\nUsage:${command.usage}`);
    return 2;
  }
}

process.exitCode = await run(process.argv.slice(2));
