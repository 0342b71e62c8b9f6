import { readSources } from '../../src/load/index.js';

/** The documents in plain files and folders. */
export function readPaths(paths: readonly string[], host) {
  const sources = paths.map((path) => ({ type: 'path', path }) as const);
  return readSources(sources, { host, namespace: 'default', stack: 'test', variables: {} });
}
