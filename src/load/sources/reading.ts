import { isObject, type JsonObject, textAt } from '../../base/json.js';
import type { Diagnostic } from '../../model/diagnostic.js';
import type { Host } from '../../model/host.js';
import type { Parsed } from '../objects/parse.js';
import { LIMITS, pastLimit, type Usage } from '../syntax/limits.js';
import { substitute, type Variables } from '../syntax/variables.js';

/** What a chart is told about the cluster. */
export interface Capabilities {
  readonly version: string;
  /** `group/version` and `group/version/Kind`. */
  readonly apiVersions: readonly string[];
}

export interface SourceContext {
  readonly host: Host;
  readonly namespace: string;
  /** Named when a source of a project fails, since several stacks may share one chart. */
  readonly stack: string;
  readonly variables: Variables;
  /** Called at most once, and only for a chart. Without it, a chart sees Helm's defaults. */
  readonly cluster?: () => Promise<Capabilities>;
}

/** The reading of one stack's sources, which share the limits. */
export interface Reading extends SourceContext {
  readonly usage: Usage;
}

export function refused(...diagnostics: Diagnostic[]): Parsed {
  return { documents: [], diagnostics };
}

export function joined(parts: readonly Parsed[]): Parsed {
  return { documents: parts.flatMap((part) => part.documents), diagnostics: parts.flatMap((part) => part.diagnostics) };
}

export function withVariables(parsed: Parsed, { variables, usage }: Reading): Parsed {
  if (Object.keys(variables).length === 0) return parsed;
  const parts = parsed.documents.map((document): Parsed => {
    if (usage.bytes > LIMITS.inputSize) return refused();
    if (optsOut(document.manifest)) return { documents: [document], diagnostics: [] };
    const { value, diagnostics, added } = substitute(document.manifest, variables, document.locate, LIMITS.objectSize);
    if (added > LIMITS.objectSize) return refused(pastLimit('objectSize', document.source));
    usage.bytes += added;
    return { documents: isObject(value) ? [{ ...document, manifest: value }] : [], diagnostics };
  });
  return joined([refused(...parsed.diagnostics), ...parts]);
}

/** A dashboard, for one, may have a `${cluster}` of its own. */
function optsOut(manifest: JsonObject): boolean {
  return textAt(manifest, 'metadata', 'annotations', 'kplan.dev/variables')?.trim().toLowerCase() === 'false';
}
