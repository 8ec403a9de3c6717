import type { ProjectName } from './project-name.js';
import { readmeOf } from './readme.js';
import type { Files } from './sources.js';

/** Scripts that run what a skeleton leaves out. */
const OUR_SCRIPTS = ['bench', 'new', 'test:install'];
/** Where "Hotshelf" names the running service. Elsewhere it names the library. */
const TITLED =
  /^(apps\/storefront\/.*\.(html|ts)|libs\/platform\/src\/http\/openapi\.ts|tools\/launcher\/launch\.ts|test\/(browser|storefront)\/.*\.ts)$/;
/** A sentence that links to our measured figures. */
const ON_OUR_FIGURES = /(?:(?<=\.)\s|\n\n)(?:(?!\.\s|\n\n).)*\]\(performance\.md[^)]*\).*?\.(?=\s)/gs;

interface Manifest {
  scripts: Record<string, string>;
  [field: string]: unknown;
}

/** The files of a new project. Every edit leaves a file as Prettier would write it. */
export function skeletonOf(sources: Files, { packageName, title }: ProjectName): Files {
  const edits: [paths: RegExp, edit: (text: string) => string][] = [
    [/^package\.json$/, (text) => manifestOf(text, packageName)],
    [/^package-lock\.json$/, (text) => lockOf(text, packageName)],
    [/^tools\/hotshelf\.ts$/, (text) => text.replaceAll(/^import { newCommand }.*\n|, newCommand/gm, '')],
    [/^docs\/.*\.md$/, (text) => text.replaceAll(ON_OUR_FIGURES, '')],
    [TITLED, (text) => text.replaceAll(/\bHotshelf\b/g, title)],
  ];
  const files = new Map(sources).set('README.md', Buffer.from(readmeOf(title)));
  for (const [paths, edit] of edits) {
    for (const [path, content] of files) {
      if (paths.test(path)) files.set(path, Buffer.from(edit(content.toString())));
    }
  }
  return files;
}

function manifestOf(text: string, name: string): string {
  const manifest = JSON.parse(text) as Manifest;
  for (const field of ['name', 'description', 'license', 'files']) delete manifest[field];
  for (const script of OUR_SCRIPTS) delete manifest.scripts[script];
  manifest.scripts.prepare = 'npm run build';
  return json({ name, private: true, ...manifest });
}

function lockOf(text: string, name: string): string {
  const lock = JSON.parse(text) as { packages: Record<string, object> };
  lock.packages[''] = { ...lock.packages[''], name, license: undefined };
  return json({ ...lock, name });
}

function json(value: object): string {
  return `${JSON.stringify(value, null, 2)}\n`;
}
