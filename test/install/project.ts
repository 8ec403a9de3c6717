import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, existsSync, mkdirSync, realpathSync, rmSync, symlinkSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { fromPackageRoot } from '../../tools/package-root.js';
import { freePort, LOOPBACK } from '../../tools/servers/ports.js';
import { afterFile } from '../support/cleanup.js';
import { httpClient } from '../support/http.js';
import { scratchPath } from '../support/scratch.js';

type Environment = Record<string, string | undefined>;

/** Set by the npm and the Vitest that run us, or naming a developer's own service. Where packages come from stays. */
const NOT_INHERITED =
  /^(npm_(?!config_(registry|cache|userconfig)$)|INIT_CWD$|NODE(_ENV|_PATH)?$|VITEST|TEST$|DATABASE_|REDIS_|PG[A-Z]|ADMIN_API_KEY$|HOST$|PORT$)/;

/** The environment of a new terminal. */
function cleanEnvironment(): Environment {
  const inherited = Object.entries(process.env).filter(([name]) => !NOT_INHERITED.test(name));
  const folders = process.env.PATH!.split(delimiter).filter((path) => !path.endsWith('node_modules/.bin'));
  return {
    ...Object.fromEntries(inherited),
    PATH: folders.join(delimiter),
    NO_COLOR: '1',
    npm_config_audit: 'false',
    npm_config_fund: 'false',
    npm_config_prefer_offline: 'true',
    npm_config_update_notifier: 'false',
  };
}

/** An empty folder, removed after the test file. */
export function scratchFolder() {
  const folder = scratchPath();
  mkdirSync(folder);
  afterFile(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** This checkout's files as they are now, but for those that git ignores, with its node_modules linked. */
export function copyCheckout({ linkModules = true } = {}) {
  const folder = scratchFolder();
  const paths = execFileSync('git', ['ls-files', '-z', '--cached', '--others', '--exclude-standard'], {
    cwd: fromPackageRoot('.'),
    encoding: 'utf8',
  });
  for (const path of paths.split('\0')) {
    if (path && existsSync(fromPackageRoot(path))) cpSync(fromPackageRoot(path), join(folder, path));
  }
  if (linkModules) symlinkSync(realpathSync(fromPackageRoot('node_modules')), join(folder, 'node_modules'));
  return folder;
}

/** Starts a shell command line in `folder`, as a terminal does. It is stopped after the test file. */
export function launch(folder: string, commandLine: string, env: Environment = {}) {
  const child = spawn(commandLine, {
    shell: true,
    cwd: folder,
    env: { ...cleanEnvironment(), ...env },
    stdio: ['ignore', 'pipe', 'pipe'],
    detached: true,
  });
  let output = '';
  let isRunning = true;
  for (const stream of [child.stdout, child.stderr]) {
    stream.setEncoding('utf8').on('data', (text) => (output += text));
  }
  const ended = once(child, 'close').then(([code]) => {
    isRunning = false;
    return { code: code as number | null, output };
  });
  /** Ctrl-C: a terminal sends it to the whole process group. */
  const stop = () => {
    if (isRunning) process.kill(-child.pid!, 'SIGINT');
    return ended;
  };
  afterFile(stop);
  /** Resolves once the output holds `text`, and rejects if the command ends first. */
  const printed = (text: string) =>
    new Promise<void>((resolve, reject) => {
      const look = () => output.includes(text) && resolve();
      for (const stream of [child.stdout, child.stderr]) stream.on('data', look);
      look();
      void ended.then(() => reject(new Error(`"${commandLine}" ended before "${text}":\n${output}`)));
    });
  return { pid: child.pid!, ended, stop, printed, output: () => output };
}

/** Runs a shell command line in `folder` and resolves with its output. Rejects with the output if it fails. */
export async function run(folder: string, commandLine: string, env: Environment = {}) {
  const { code, output } = await launch(folder, commandLine, env).ended;
  if (code !== 0)
    throw new Error(`"${commandLine}" exited with ${code} in ${folder}:\n${output.slice(-8000)}`);
  return output;
}

/** Runs `npm start`, or another command line that ends in `hotshelf start`, until the service is ready. */
export async function startProject(folder: string, commandLine = 'npm start', env: Environment = {}) {
  const port = await freePort();
  const url = `http://${LOOPBACK}:${port}`;
  const launcher = launch(folder, commandLine, { PORT: String(port), ...env });
  await launcher.printed('  Postgres  ');
  /** The value after a label in what `start` printed, such as "Postgres". */
  const shown = (label: string) => new RegExp(`^  ${label} +(.+)$`, 'm').exec(launcher.output())![1]!;
  const admin = httpClient(url, { authorization: `Bearer ${env.ADMIN_API_KEY ?? shown('Admin key')}` });
  return { ...launcher, url, shown, request: httpClient(url), admin };
}
