// Type-checks every ```ts block of the manual as a module of its own. A block whose first line is a comment
// with a path stands in for that file, whether or not it exists, so that such blocks can import each other.
import { readFileSync } from 'node:fs';
import { relative, resolve, sep } from 'node:path';
import ts from 'typescript';

const PAGES = ['README.md', 'libs/*/README.md', 'docs/*.md'];
const EXAMPLE = /^[ \t]*```(?:ts|typescript)\b[^\n]*\n(.*?)^[ \t]*```/gms;
const FILE_NAME = /^\s*\/\/ (\S+\.ts)\r?\n/;

/** By file name, made up if need be. Blank lines in front give each example the page's line numbers. */
const examples = new Map<string, { page: string; source: string }>();
for (const path of ts.sys.readDirectory(resolve('.'), ['.md'], undefined, PAGES)) {
  const text = readFileSync(path, 'utf8');
  for (const { 1: code, index } of text.matchAll(EXAMPLE)) {
    const fenceLine = text.slice(0, index).split('\n').length;
    const named = FILE_NAME.exec(code!)?.[1];
    examples.set(named ? resolve(named) : `${path}.${fenceLine}.ts`, {
      page: relative('.', path),
      source: '\n'.repeat(fenceLine) + code,
    });
  }
}

const config: unknown = ts.readConfigFile('tsconfig.json', (path) => ts.sys.readFile(path)).config;
const { options } = ts.parseJsonConfigFileContent(config, ts.sys, resolve('.'));
options.moduleDetection = ts.ModuleDetectionKind.Force;
const host = ts.createCompilerHost(options);
host.readFile = (path) => examples.get(path)?.source ?? ts.sys.readFile(path);
host.fileExists = (path) => examples.has(path) || ts.sys.fileExists(path);
host.directoryExists = (path) =>
  ts.sys.directoryExists(path) || [...examples.keys()].some((name) => name.startsWith(path + sep));
const program = ts.createProgram([...examples.keys()], options, host);

for (const [name, { page }] of examples) {
  const file = program.getSourceFile(name)!;
  for (const error of [...program.getSyntacticDiagnostics(file), ...program.getSemanticDiagnostics(file)]) {
    const { line, character } = file.getLineAndCharacterOfPosition(error.start ?? 0);
    console.error(
      `${page}:${line + 1}:${character + 1} ${ts.flattenDiagnosticMessageText(error.messageText, '\n')}`,
    );
    process.exitCode = 1;
  }
}
console.log(`Checked ${examples.size} examples in the docs.`);
