export { assessHealth, awaitsAddress, declaresStatus, type HealthOptions } from './assess.js';
export { checkRule } from './cel.js';
export { reportsStatus } from './table.js';
