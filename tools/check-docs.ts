// Type-checks every ```ts block of the manual as a module of its own.
import { readFileSync } from 'node:fs';
import { relative, resolve } from 'node:path';
import ts from 'typescript';

const PAGES = ['README.md', 'libs/*/README.md', 'docs/*.md'];
const EXAMPLE = /^[ \t]*```(?:ts|typescript)\b[^\n]*\n(.*?)^[ \t]*```/gms;

/** By a made-up file name beside the page. Blank lines in front give each example the page's line numbers. */
const examples = new Map<string, { page: string; source: string }>();
for (const path of ts.sys.readDirectory(resolve('.'), ['.md'], undefined, PAGES)) {
  const text = readFileSync(path, 'utf8');
  for (const { 1: code, index } of text.matchAll(EXAMPLE)) {
    const fenceLine = text.slice(0, index).split('\n').length;
    examples.set(`${path}.${fenceLine}.ts`, {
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
