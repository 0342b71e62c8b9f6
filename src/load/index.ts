export { identify } from './identify.js';
export { parseDocuments } from './parse.js';
export { readDocuments } from './read.js';
