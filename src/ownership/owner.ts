import { readDirectives } from '../annotations/index.js';
import { type JsonObject, textAt } from '../base/json.js';
import { uidOf } from '../kube/objects.js';
import type { Operation } from '../model/plan.js';
import type { Entry, StackKey } from '../model/record.js';
import { type Marks, partOf, STACK_ANNOTATION, stampedByUs } from './marks.js';

/** Whose marks a live object has. */
export type Owner =
  | { readonly type: 'stack'; readonly key: StackKey }
  | { readonly type: 'applyset'; readonly id: string }
  | { readonly type: (typeof TOOL_MARKS)[number]['type']; readonly name: string };

/** The annotation or label by which each tool knows its own. `managed-by: Helm` is none: `helm template` writes it too. */
const TOOL_MARKS = [
  { type: 'helm', key: 'meta.helm.sh/release-name' },
  { type: 'argocd', key: 'argocd.argoproj.io/tracking-id' },
  { type: 'flux', key: 'kustomize.toolkit.fluxcd.io/name' },
  { type: 'kapp', key: 'kapp.k14s.io/app' },
  { type: 'kpt', key: 'config.k8s.io/owning-inventory' },
] as const;

/** Records hold these words in `adoptedFrom`, so they cannot change. */
const TOOL_UNITS = {
  helm: 'Helm release',
  argocd: 'Argo CD application',
  flux: 'Flux Kustomization',
  kapp: 'kapp app',
  kpt: 'kpt inventory',
} as const;

/** The other deployment tool that has marked an object as its own. */
export function toolOwner(live: JsonObject): Owner | undefined {
  for (const { type, key } of TOOL_MARKS) {
    const value = textAt(live, 'metadata', 'annotations', key) || textAt(live, 'metadata', 'labels', key);
    if (value) return { type, name: type === 'argocd' ? value.replace(/:.*/s, '') : value };
  }
  return undefined;
}

/** That tool as a record's `adoptedFrom` names it, such as `Helm release podinfo`. */
export function foreignOwner(live: JsonObject): string | undefined {
  const owner = toolOwner(live);
  return owner && describeOwner(owner);
}

/** The stack, or other ApplySet, whose label the object has in place of ours. */
export function otherSet(live: JsonObject, marks: Marks): Owner | undefined {
  const id = partOf(live);
  if (!id || id === marks.label) return undefined;
  const [namespace = '', name] = textAt(live, 'metadata', 'annotations', STACK_ANNOTATION)?.split('/') ?? [];
  return name ? { type: 'stack', key: { name, namespace } } : { type: 'applyset', id };
}

export function describeOwner(owner: Owner): string {
  if (owner.type === 'stack') return `stack ${owner.key.name} (recorded in namespace ${owner.key.namespace})`;
  return owner.type === 'applyset' ? `ApplySet ${owner.id}` : `${TOOL_UNITS[owner.type]} ${owner.name}`;
}

/** Why an object that has an entry's name is not the stack's. */
export type Disowned =
  { readonly cause: 'taken-over'; readonly by: Owner } | { readonly cause: 'recreated' | 'created' | 'unlabelled' };

/** Undefined is the proof that the stack owns the object, and may delete it. */
export function disowned(
  live: JsonObject,
  entry: Pick<Entry, 'uid' | 'pending' | 'adoptedFrom'>,
  marks: Marks,
): Disowned | undefined {
  const set = otherSet(live, marks);
  if (set) return { cause: 'taken-over', by: set };
  if (uidOf(live) !== entry.uid && !(entry.pending && stampedByUs(live, marks)))
    return { cause: entry.uid ? 'recreated' : 'created' };
  if (!partOf(live)) return { cause: 'unlabelled' };
  const tool = toolOwner(live);
  return tool && describeOwner(tool) !== entry.adoptedFrom ? { cause: 'taken-over', by: tool } : undefined;
}

export function describeDisowned(loss: Disowned): string {
  if (loss.cause === 'taken-over') return `now belongs to ${describeOwner(loss.by)}`;
  if (loss.cause === 'unlabelled') return "no longer has the stack's label";
  return `${loss.cause} by someone else`;
}

/** The annotation, on the live object or in the record, that forbids this operation to delete the object. */
export function keepGuard(live: JsonObject, entry: Entry | undefined, operation: Operation): string | undefined {
  const occasion = operation === 'apply' ? 'prune' : 'destroy';
  return entry?.keep?.[occasion] ?? readDirectives(live, () => ({ file: '', line: 0 })).directives.keep[occasion];
}
