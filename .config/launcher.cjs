#!/usr/bin/env node
// Becomes dist/bin/kplan.js. It runs the bundle with the bytecode that the build stored, since compiling takes longer
// than most commands. V8 ignores bytecode from another version of Node, and compiles as usual.
const { existsSync, readFileSync } = require('node:fs');
const { Script } = require('node:vm');

const filename = `${__dirname}/main.js`;
const cache = `${__dirname}/main.bytecode`;
// The bundle is ASCII, and this is the quickest decoding.
const source = readFileSync(filename, 'latin1');
const script = new Script(source, { filename, cachedData: existsSync(cache) ? readFileSync(cache) : undefined });
const start = () => script.runInThisContext()(require, __filename, (path) => import(path));

if (require.main === module) start();
module.exports = { cache, script, start };
