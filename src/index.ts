export { assessHealth } from './health/index.js';
export type { Dependency, Graph, GraphNode } from './model/dependency.js';
export { type Diagnostic, KplanError } from './model/diagnostic.js';
export type { RunEvent } from './model/event.js';
export type { Health } from './model/health.js';
export type { Change, Plan, Step } from './model/plan.js';
export { apply, destroy, plan } from './workflow/apply.js';
export { graph } from './workflow/graph.js';
export type { ApplyOptions, DestroyOptions, InputOptions, PlanOptions, RunResult } from './workflow/options.js';
