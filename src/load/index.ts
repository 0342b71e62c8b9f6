export { identify } from './identify.js';
export { parseDocuments } from './parse.js';
export { readSources, sourcePaths } from './read.js';
