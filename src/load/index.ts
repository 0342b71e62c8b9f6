export { identify } from './objects/identify.js';
export { parseDocuments } from './objects/parse.js';
export { readSources, sourcePaths } from './sources/read.js';
export { walkFolder } from './sources/walk.js';
