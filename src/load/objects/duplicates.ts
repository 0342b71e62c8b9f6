import { HOOK_ANNOTATIONS, HOOK_OPTIONS } from '../../annotations/hooks.js';
import { readDirectives } from '../../annotations/index.js';
import { append, memoize } from '../../base/collections.js';
import { canonicalJson, type JsonObject, textAt, withValue } from '../../base/json.js';
import { type Diagnostic, problem, warning } from '../../model/diagnostic.js';
import type { Resource } from '../../model/resource.js';
import { isDowngrade, newestOf } from '../../ownership/crd-order.js';

/** One resource for each id. Copies must be identical, or be from a chart's `crds/`, or be one hook written out once for each of its phases. */
export function dropDuplicates(all: readonly Resource[]): { resources: Resource[]; diagnostics: Diagnostic[] } {
  const byId = new Map<string, Resource>();
  const clashes = new Map<Resource, Resource[]>();
  const warnings: Diagnostic[] = [];
  const spell = memoize(({ manifest }: Resource) => canonicalJson(manifest));
  for (const resource of all) {
    const first = byId.get(resource.id);
    if (first && (first.fromCrds || resource.fromCrds)) {
      const kept = sharedDefinition(first, resource);
      warnings.push(...warnOfOmitted(kept === first ? resource : first, kept));
      byId.set(resource.id, kept);
      continue;
    }
    if (first && spell(first) === canonicalJson(resource.manifest)) {
      // Whichever comes first, a source that allows the object's unknown fields allows them.
      if (resource.lenient && !first.lenient) byId.set(resource.id, resource);
      continue;
    }
    const kept = first ? (joinHooks(first, resource) ?? joinTwins(first, resource)) : resource;
    if (kept) byId.set(resource.id, kept);
    else if (first) append(clashes, first, resource);
  }
  return {
    resources: [...byId.values()],
    diagnostics: [...[...clashes].map(([first, others]) => clash(first, others)), ...warnings],
  };
}

/** A plain manifest or a template comes before a chart's `crds/`, and among those the newest. */
function sharedDefinition(first: Resource, second: Resource): Resource {
  const both = [first, second];
  return both.find(({ fromCrds }) => !fromCrds) ?? newestOf(both, ({ manifest }) => manifest);
}

function warnOfOmitted({ id, manifest, source }: Resource, kept: Resource): Diagnostic[] {
  if (!isDowngrade(manifest, kept.manifest)) return [];
  const details = [{ source: kept.source, text: 'the definition that is applied' }];
  const hint = 'use versions of the charts that agree, or choose the definition with `skipCrds` on the other charts';
  return [
    warning('crd-differs', 'is left out for another definition, which lacks part of it', {
      resource: id,
      source,
      details,
      hint,
    }),
  ];
}

/** The first copy with the phases of both, if that is all that they differ in. Its weight and clean-up hold. */
function joinHooks(first: Resource, second: Resource): Resource | undefined {
  if (!first.directives.hook || !second.directives.hook) return undefined;
  const phasesOf = ({ manifest }: Resource, key: string): string[] =>
    textAt(manifest, ...annotation(key))
      ?.split(',')
      .map((phase) => phase.trim()) ?? [];
  const isSameTool = HOOK_ANNOTATIONS.every((key) => !phasesOf(first, key).length === !phasesOf(second, key).length);
  if (!isSameTool || canonicalJson(withoutHook(first)) !== canonicalJson(withoutHook(second))) return undefined;
  const manifest = HOOK_ANNOTATIONS.reduce((joined, key) => {
    const phases = new Set([...phasesOf(first, key), ...phasesOf(second, key)]);
    return withValue(joined, annotation(key), [...phases].join(',') || undefined);
  }, first.manifest);
  return { ...first, manifest, directives: readDirectives(manifest, first.locate).directives };
}

/** Helm takes an object both as a hook and as an ordinary one, so that a hook's Job has it before the rest exist. */
function joinTwins(first: Resource, second: Resource): Resource | undefined {
  const [ordinary, hook] = first.directives.hook ? [second, first] : [first, second];
  if (ordinary.directives.hook || !hook.directives.hook?.serial || ordinary.release !== hook.release) return undefined;
  const hookTwin = ordinary.hookTwin ? joinHooks(ordinary.hookTwin, hook) : hook;
  return hookTwin && { ...ordinary, hookTwin };
}

function withoutHook({ manifest }: Resource): JsonObject {
  return [...HOOK_ANNOTATIONS, ...HOOK_OPTIONS].reduce(
    (rest, key) => withValue(rest, annotation(key), undefined),
    manifest,
  );
}

function annotation(key: string): string[] {
  return ['metadata', 'annotations', key];
}

function clash(first: Resource, others: readonly Resource[]): Diagnostic {
  const isGenerated = !textAt(first.manifest, 'metadata', 'name');
  const times = others.length === 1 ? 'twice' : `${others.length + 1} times`;
  return problem('duplicate-object', `defined ${times}, with different content`, {
    resource: first.id,
    source: first.source,
    details: others.slice(0, 10).map(({ source }) => ({ source, text: 'defined again here' })),
    hint: isGenerated ? 'give each its own generateName' : 'remove one, or give each its own name',
  });
}
