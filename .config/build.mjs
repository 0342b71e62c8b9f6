// Bundles the CLI into dist/bin and the library into dist/lib, and writes its types into dist/types. Both hold all that
// they need, which is why package.json has only devDependencies.
// `build.mjs --cli DIR` builds only the CLI, into DIR.
import { execFileSync } from 'node:child_process';
import { chmodSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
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

/** The bundle holds other people's code, so their licences travel with it. */
function licences(inputs) {
  const folders = new Set(inputs.map((path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0]).filter(Boolean));
  return [...folders].sort().map((folder) => {
    const { name, version, license } = readPackage(folder);
    const file = readdirSync(join(root, folder)).find((entry) => /^licen[cs]e/i.test(entry));
    return `${name} ${version} (${license})\n\n${file ? readFileSync(join(root, folder, file), 'utf8') : ''}`;
  });
}

async function bundle(entry, outdir) {
  const { metafile } = await build({
    absWorkingDir: root,
    entryPoints: [entry],
    outdir,
    bundle: true,
    splitting: true,
    format: 'esm',
    platform: 'node',
    target: 'node20.19',
    // Less to parse at start. Names stay, for the stack trace of a bug.
    minifyWhitespace: true,
    minifySyntax: true,
    lineLimit: 200,
    metafile: true,
    define: { 'process.env.NODE_ENV': '"production"' },
    // The CommonJS packages in the bundle load Node's own modules with `require`.
    banner: {
      js: "import { createRequire as kplanRequire } from 'node:module'; const require = kplanRequire(import.meta.url);",
    },
    plugins: [standIns],
    logLevel: 'warning',
  });
  writeFileSync(join(outdir, 'package.json'), '{ "type": "module" }\n');
  writeFileSync(join(outdir, 'THIRD-PARTY-LICENSES.txt'), licences(Object.keys(metafile.inputs)).join('\n\n-----\n\n'));
}

if (!cli) rmSync(join(root, 'dist'), { recursive: true, force: true });
const bin = cli ? resolve(cli) : join(root, 'dist/bin');
await bundle('cmd/kplan.ts', bin);
chmodSync(join(bin, 'kplan.js'), 0o755);
if (!cli) {
  await bundle('src/index.ts', join(root, 'dist/lib'));
  execFileSync(process.execPath, [join(root, 'node_modules/typescript/bin/tsc'), '-p', root], { stdio: 'inherit' });
}
