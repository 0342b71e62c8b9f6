export { identify } from './identify.js';
export { parseDocuments } from './parse.js';
export { readDocuments, readSources, sourcePaths } from './read.js';
