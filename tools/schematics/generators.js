// What `nest generate` does differently here. It is JavaScript so that it runs whether or not the project builds.
// nest-cli.json names this folder as if from inside node_modules: a path that starts with a dot means a dry run.
import { readdirSync, readFileSync } from 'node:fs';
import pluralize from 'pluralize';
import { of } from 'rxjs';

const TEMPLATES = new URL('resource/', import.meta.url);
const FEATURE_NAME = /^[a-z][a-z\d]*([-_][a-z\d]+)*$/;

/** Nest's own module, but one with a folder at the top goes into features.ts instead of app.module.ts. */
export function nestModule(options) {
  return (tree, context) => {
    const isFeature = FEATURE_NAME.test(options.name) && !options.path && !options.flat;
    if (isFeature) listFeature(tree, options);
    return context.engine
      .createCollection('@nestjs/schematics')
      .createSchematic('module')
      .call({ ...options, skipImport: isFeature || options.skipImport }, of(tree), context);
  };
}

/** In place of Nest's own resource, whose routes check no input and do not say who may call. */
export function resource(options) {
  return (tree, context) => {
    const { name, sourceRoot } = options;
    if (!FEATURE_NAME.test(name) || options.path || options.flat) {
      throw new Error('A resource gets a folder of its own. Give just its name: nest g resource gift-cards');
    }
    const one = pluralize.singular(name);
    const names = {
      things: name,
      thing: one,
      Things: pascalCase(name),
      Thing: pascalCase(one),
      table: name.replaceAll('-', '_'),
      code: one.replaceAll('-', '_'),
    };
    const fill = (text) => text.replace(/__([a-z]+)__/gi, (_, key) => names[key]);
    for (const file of readdirSync(TEMPLATES)) {
      const source = readFileSync(new URL(file, TEMPLATES), 'utf8');
      tree.create(`${sourceRoot}/${name}/${fill(file).replace('.template', '')}`, fill(source));
    }
    listFeature(tree, options);
    context.logger.info(`Edit the entity and the schemas, then: npm run migration:generate -- add-${name}`);
  };
}

function listFeature(tree, { name, sourceRoot, skipImport }) {
  if (skipImport) return;
  const path = `${sourceRoot}/features.ts`;
  const className = `${pascalCase(name)}Module`;
  const listed = tree
    .readText(path)
    .replace(/^.* from '.*?';\r?\n/s, `$&import { ${className} } from './${name}/${name}.module.js';\n`)
    .replace(/(?<=const features\b.*= \[)/, `\n  ${className},`);
  tree.overwrite(path, listed);
}

function pascalCase(name) {
  return name.replace(/(?:^|[-_])(.)/g, (_, first) => first.toUpperCase());
}
