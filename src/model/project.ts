import type { JsonObject } from '../base/json.js';
import type { Source } from './diagnostic.js';
import type { HealthRule } from './health.js';

/** A Helm chart and what to render it with. */
export interface ChartSpec {
  readonly type: 'helm';
  /** A folder or archive, an `oci://` or `https://` address, `alias/name`, or with `repo` a name. */
  readonly chart: string;
  readonly repo?: string;
  readonly version?: string;
  /** The chart's name by default. */
  readonly release?: string;
  /** Files, each overriding those before it. */
  readonly values: readonly string[];
  /** Overrides `values`. Its variables are already replaced. */
  readonly set?: JsonObject;
  /** Reach an OCI registry without TLS. */
  readonly plainHttp?: boolean;
  readonly source?: Source;
}

/** Where manifests come from. Paths are as the user would name them from `host.cwd`; `source` is in kplan.yaml. */
export type SourceSpec =
  | { readonly type: 'path'; readonly path: string; readonly source?: Source }
  | { readonly type: 'kustomize'; readonly path: string; readonly source?: Source }
  | ChartSpec;

/** One stack of a project, with the project's defaults and variables merged in. */
export interface StackConfig {
  readonly name: string;
  readonly source: Source;
  readonly sources: readonly SourceSpec[];
  readonly namespace?: string;
  readonly stateNamespace?: string;
  readonly context?: string;
  readonly createNamespace?: boolean;
  /** Other stacks of the project. These edges form no loop. */
  readonly dependsOn: readonly string[];
  readonly variables: Readonly<Record<string, string>>;
  /** By `Kind[.group]`. The expressions are not checked yet. */
  readonly healthRules: Readonly<Record<string, HealthRule & { readonly source: Source }>>;
}

export interface Project {
  readonly file: string;
  readonly name?: string;
  /** Where a stack that has left the file would be. */
  readonly defaults: Pick<StackConfig, 'context' | 'stateNamespace'>;
  /** In the order of the file. */
  readonly stacks: readonly StackConfig[];
}
