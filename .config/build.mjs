// Bundles the CLI into dist/bin and the library into dist/lib, and writes its types into dist/types. Both hold all that
// they need, which is why package.json has only devDependencies.
// `build.mjs --cli DIR` builds only the CLI, into DIR.
import { execFileSync } from 'node:child_process';
import { chmodSync, copyFileSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { build } from 'esbuild';

const root = dirname(dirname(fileURLToPath(import.meta.url)));
const { cli } = parseArgs({ options: { cli: { type: 'string' } } }).values;
const readPackage = (folder) => JSON.parse(readFileSync(join(root, folder, 'package.json'), 'utf8'));

/** Modules that are swapped for less, since every run would pay for loading them: `[importer, module, contents]`. */
const STAND_INS = [
  // ink imports React's devtools only when DEV=true, and they are not installed.
  [/ink/, 'react-devtools-core', 'export default {}'],
  // yargs lays out its help on every run, with a Unicode segmenter that takes longer than Node to start. Ours is ASCII.
  [/yargs|cliui/, 'string-width', 'export default (text) => text.length'],
  [
    /cliui/,
    'wrap-ansi',
    `export default (text, width) =>
      text.replace(new RegExp('(.{1,' + width + '})(?: +|$)|(.{' + width + '})', 'gm'), '$1$2\\n').replace(/\\n(\\n|$)/g, '$1')`,
  ],
  // kplan sends raw JSON, and has no use for client-node's generated API classes or their HTTP client.
  [/client-node/, './gen/index.js', 'export const createConfiguration = undefined, ServerConfiguration = undefined'],
  [/client-node/, 'node-fetch', 'export const Headers = undefined'],
];

const standIns = {
  name: 'stand-ins',
  setup(bundler) {
    for (const [importers, name, contents] of STAND_INS) {
      const filter = new RegExp(`^${name}$`);
      bundler.onResolve({ filter }, ({ path, importer }) =>
        importers.test(importer.split('node_modules').at(-1)) && importer.includes('node_modules')
          ? { path, namespace: 'stand-in' }
          : undefined,
      );
      bundler.onLoad({ filter, namespace: 'stand-in' }, () => ({ contents }));
    }
  },
};

/**
 * Modules of their own beside the CLI's bundle. ink awaits at the top level, which only a module may, and the others
 * are large and seldom needed. Each has its own copy of what it imports, so none may throw a `KplanError` to a user.
 */
const APART = { tui: 'src/ui/tui/index', html: 'src/ui/graph/html', supervisor: 'src/sandbox/supervisor' };

const apart = {
  name: 'apart',
  setup(bundler) {
    for (const [name, path] of Object.entries(APART))
      bundler.onResolve({ filter: new RegExp(`${path}\\.js$`) }, () => ({ path: name, namespace: 'apart' }));
    // An `await import()` of something with a `then` gives what that resolves to.
    bundler.onLoad({ filter: /./, namespace: 'apart' }, ({ path }) => ({
      contents: `export const then = (...handlers) => importModule('./${path}.mjs').then(...handlers)`,
    }));
  },
};

/** The bundle holds other people's code, so their licences travel with it. */
function licences(inputs) {
  const folders = new Set(inputs.map((path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0]).filter(Boolean));
  return [...folders].sort().map((folder) => {
    const { name, version, license } = readPackage(folder);
    const file = readdirSync(join(root, folder)).find((entry) => /^licen[cs]e/i.test(entry));
    return `${name} ${version} (${license})\n\n${file ? readFileSync(join(root, folder, file), 'utf8') : ''}`;
  });
}

/** Gives the paths of the files that went in. */
async function bundle(entry, options) {
  const { metafile } = await build({
    absWorkingDir: root,
    entryPoints: [entry],
    bundle: true,
    platform: 'node',
    target: 'node20.19',
    // Less to parse at start. Names stay, for the stack trace of a bug.
    minifyWhitespace: true,
    minifySyntax: true,
    legalComments: 'none',
    lineLimit: 200,
    metafile: true,
    logLevel: 'warning',
    ...options,
    define: { 'process.env.NODE_ENV': '"production"', ...options.define },
    plugins: [standIns, ...(options.plugins ?? [])],
  });
  return Object.keys(metafile.inputs);
}

const AS_MODULE = {
  format: 'esm',
  // The CommonJS packages in the bundle load Node's own modules with `require`.
  banner: {
    js: "import { createRequire as kplanRequire } from 'node:module'; const require = kplanRequire(import.meta.url);",
  },
};

/** The launcher calls this function. */
const AS_SCRIPT = {
  format: 'cjs',
  banner: {
    js: "(function (require, __filename, importModule) { 'use strict'; const importMetaUrl = require('node:url').pathToFileURL(__filename).href;",
  },
  footer: { js: '})' },
  define: { 'import.meta.url': 'importMetaUrl' },
  supported: { 'dynamic-import': false },
};

function describe(outdir, type, inputs) {
  writeFileSync(join(outdir, 'package.json'), `{ "type": "${type}" }\n`);
  writeFileSync(join(outdir, 'THIRD-PARTY-LICENSES.txt'), licences(inputs).join('\n\n-----\n\n'));
}

async function buildCli(outdir) {
  const [main, launcher] = [join(outdir, 'main.js'), join(outdir, 'kplan.js')];
  const inputs = await Promise.all([
    bundle('cmd/kplan.ts', { ...AS_SCRIPT, outfile: main, plugins: [apart] }),
    ...Object.entries(APART).map(([name, path]) =>
      bundle(`${path}.ts`, { ...AS_MODULE, outfile: join(outdir, `${name}.mjs`) }),
    ),
  ]);
  describe(outdir, 'commonjs', inputs.flat());
  // esbuild leaves other characters than ASCII in regular expressions.
  const escaped = (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  writeFileSync(main, readFileSync(main, 'utf8').replace(/[\u0080-\uffff]/g, escaped));
  copyFileSync(join(root, '.config/launcher.cjs'), launcher);
  chmodSync(launcher, 0o755);
  // V8 takes bytecode for any source of the same length.
  rmSync(join(outdir, 'main.bytecode'), { force: true });
  // Only functions that have run have bytecode, so a command is run first.
  const warmUp = `const { cache, script, start } = require(process.argv[1]);
    process.on('exit', () => require('node:fs').writeFileSync(cache, script.createCachedData()));
    start();`;
  execFileSync(process.execPath, ['-e', warmUp, launcher, 'graph', join(root, 'examples/three-tiers')], {
    stdio: 'pipe',
  });
}

if (!cli) rmSync(join(root, 'dist'), { recursive: true, force: true });
await buildCli(cli ? resolve(cli) : join(root, 'dist/bin'));
if (!cli) {
  const outdir = join(root, 'dist/lib');
  describe(outdir, 'module', await bundle('src/index.ts', { ...AS_MODULE, outdir, splitting: true }));
  execFileSync(process.execPath, [join(root, 'node_modules/typescript/bin/tsc'), '-p', root], { stdio: 'inherit' });
}
