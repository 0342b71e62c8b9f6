import { blocksNextHook, hookKindRank } from '../../annotations/hooks.js';
import { compareText } from '../../base/collections.js';
import { objectAt } from '../../base/json.js';
import { isKind } from '../../kube/kinds.js';
import type { Gate } from '../../model/dependency.js';
import { formatRelease } from '../../model/id.js';
import type { Resource } from '../../model/resource.js';
import type { Context, RuleResult } from '../context.js';
import { edgeOf, type ProposedEdge } from '../edge.js';
import type { Locate } from '../fields.js';
import { followsRelease, isNamespaceOrCrdEdge, placedAs, type Sequence, type Stage, sequencesOf } from '../stages.js';

const ORDERING_KEY = /\/(sync-wave|hook-weight|weight|hook)$/;

export function waveRule({ catalog }: Context, earlier: readonly ProposedEdge[]): RuleResult {
  const sequences = sequencesOf(catalog, earlier);
  const namespacesAndCrds = new Set(earlier.filter(isNamespaceOrCrdEdge).map(({ prerequisite }) => prerequisite));
  const isSerial = (member: Resource): boolean =>
    placedAs(member).directives.hook?.serial === true && !namespacesAndCrds.has(member.id);
  const edges = sequences.flatMap(({ release, stages }) =>
    stages.flatMap((stage, index) => {
      const previous = stages[index - 1];
      const chain = serialEdges(stage.members.filter(isSerial));
      if (!previous) return chain;
      const barrier = { id: nameOf(previous, release) };
      const reason = nameOf(stage, release);
      return [
        ...previous.members.map((member) =>
          edgeOf('wave', { ...barrier, source: member.source }, member, barrier.id, gateOf(member), locateWave(member)),
        ),
        ...stage.members.map((member) => edgeOf('wave', member, barrier, reason, 'ready', locateWave(member))),
        ...chain,
      ];
    }),
  );
  const [stack, ...releases] = sequences;
  return { edges: [...edges, ...releases.flatMap((release) => startEdges(release, stack?.stages ?? []))], sequences };
}

/** A release's first hooks wait for the stack's stages before its objects, unless something in those needs the hook. */
function startEdges({ release, stages }: Sequence, ofStack: readonly Stage[]): ProposedEdge[] {
  const start = ofStack.findIndex(
    ({ phase, members }) => phase === 'sync' && members.some((member) => member.release === release),
  );
  const [previous, stage] = [ofStack[start - 1], ofStack[start]];
  if (!previous || !stage) return [];
  const hooks = stages.flatMap(({ phase, members }) => (phase === 'pre-apply' ? members.filter(followsRelease) : []));
  return hooks.map((hook) => ({
    ...edgeOf('wave', hook, { id: nameOf(previous) }, nameOf(stage), 'ready', locateWave(hook)),
    strength: 'preferred',
    tentative: true,
  }));
}

function locateWave(resource: Resource): Locate {
  const { manifest, source, locate } = placedAs(resource);
  return () => {
    const key = Object.keys(objectAt(manifest, 'metadata', 'annotations')).find((name) => ORDERING_KEY.test(name));
    return key ? locate(['metadata', 'annotations', key]) : source;
  };
}

function nameOf({ phase, wave }: Stage, release?: string): string {
  const owner = release === undefined ? '' : ` of release ${formatRelease(release)}`;
  if (phase === 'crds') return `CRDs${owner}`;
  if (phase === 'sync') return owner ? `objects${owner}` : `wave ${wave}`;
  return wave === 0 ? `${phase} hooks${owner}` : `${phase} hooks of wave ${wave}${owner}`;
}

/** A claim may stay Pending until a pod of a later wave mounts it. */
function gateOf({ ref }: Resource): Gate {
  return isKind(ref, 'PersistentVolumeClaim') ? 'exists' : 'ready';
}

function serialEdges(hooks: Resource[]): ProposedEdge[] {
  hooks.sort((a, b) => compareText(a.ref.name, b.ref.name) || hookKindRank(a.ref) - hookKindRank(b.ref));
  return hooks.flatMap((hook, index) => {
    const previous = hooks[index - 1];
    if (!previous) return [];
    const gate = blocksNextHook(previous.ref) ? 'ready' : 'exists';
    return edgeOf('wave', hook, previous, 'Helm hooks run one at a time', gate, locateWave(hook));
  });
}
