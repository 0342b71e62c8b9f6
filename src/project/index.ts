export { readVariables } from './overrides.js';
export { readProject } from './read.js';
