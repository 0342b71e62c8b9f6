import { readSources } from '../../../src/load/index.js';
import { readProject } from '../../../src/project/index.js';
import { tree } from '../../support/tree.js';

/** Reads the one stack of a project. `sources` is YAML, and starts on line 6 of kplan.yaml. */
export async function readStack(sources: string, files = {}, env = {}) {
  const project = `version: 1\nvariables: {count: 3, odd: "a: b"}\nstacks:\n  s:\n    sources:\n${sources.replace(/^/gm, '    ')}`;
  const cwd = tree({ ...files, 'kplan.yaml': project });
  const host = { cwd, env: { PATH: process.env.PATH, HOME: tree(), ...env } };
  const [stack] = (await readProject('kplan.yaml', {}, host)).stacks;
  const read = await readSources(stack.sources, { host, namespace: 'shop', stack: 's', variables: stack.variables });
  return { ...read, cwd, stack, objects: read.documents.map(({ manifest }) => JSON.parse(JSON.stringify(manifest))) };
}
