export { readVariables } from './overrides.js';
export { readProject } from './read.js';
export { chartsWithVariables } from './variable-charts.js';
