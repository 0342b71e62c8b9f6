export { assessHealth, awaitsAddress, declaresStatus, type HealthOptions } from './assess.js';
export { checkRule } from './cel.js';
export { diagnose, type Evidence, type Finding } from './diagnose.js';
export { reportsStatus } from './table.js';
