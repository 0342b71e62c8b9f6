export { assessHealth, awaitsAddress, declaresStatus, type HealthOptions } from './assess.js';
export { checkRule } from './cel.js';
export { diagnose, type Evidence, type Finding } from './diagnosis/index.js';
export { reportsStatus } from './known-kinds.js';
