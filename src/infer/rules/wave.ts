import { blocksNextHook } from '../../annotations/hooks.js';
import { compareText } from '../../base/collections.js';
import { objectAt } from '../../base/json.js';
import { isKind } from '../../kube/kinds.js';
import type { Gate } from '../../model/dependency.js';
import type { Resource } from '../../model/resource.js';
import type { Context, RuleResult } from '../context.js';
import { edgeOf, type ProposedEdge } from '../edge.js';
import type { Locate } from '../fields.js';
import { isNamespaceOrCrdEdge, type Stage, stagesOf } from '../stages.js';

/** Among hooks of one weight and name, Helm takes these kinds in this order, and then the others. */
const KIND_ORDER = [
  'PriorityClass',
  'NetworkPolicy',
  'ResourceQuota',
  'LimitRange',
  'ServiceAccount',
  'Secret',
  'ConfigMap',
  'StorageClass',
  'PersistentVolume',
  'PersistentVolumeClaim',
  'ClusterRole',
  'ClusterRoleBinding',
  'Role',
  'RoleBinding',
  'Service',
  'DaemonSet',
  'Pod',
  'Deployment',
  'StatefulSet',
  'Job',
];

const ORDERING_KEY = /\/(sync-wave|hook-weight|weight|hook)$/;

export function waveRule({ catalog }: Context, earlier: readonly ProposedEdge[]): RuleResult {
  const stages = stagesOf(catalog, earlier);
  const namespacesAndCrds = new Set(earlier.filter(isNamespaceOrCrdEdge).map(({ prerequisite }) => prerequisite));
  const edges = stages.flatMap((stage, index) => {
    const previous = stages[index - 1];
    const chain = serialEdges(
      stage.members.filter(({ id, directives }) => directives.hook?.serial && !namespacesAndCrds.has(id)),
    );
    if (!previous) return chain;
    const barrier = { id: nameOf(previous) };
    return [
      ...previous.members.map((member) =>
        edgeOf('wave', { ...barrier, source: member.source }, member, barrier.id, gateOf(member), locateWave(member)),
      ),
      ...stage.members.map((member) => edgeOf('wave', member, barrier, nameOf(stage), 'ready', locateWave(member))),
      ...chain,
    ];
  });
  return { edges, stages };
}

function locateWave({ manifest, source, locate }: Resource): Locate {
  return () => {
    const key = Object.keys(objectAt(manifest, 'metadata', 'annotations')).find((name) => ORDERING_KEY.test(name));
    return key ? locate(['metadata', 'annotations', key]) : source;
  };
}

function nameOf({ phase, wave }: Stage): string {
  if (phase === 'sync') return `wave ${wave}`;
  return wave === 0 ? `${phase} hooks` : `${phase} hooks of wave ${wave}`;
}

/** A claim may stay Pending until a pod of a later wave mounts it. */
function gateOf({ ref }: Resource): Gate {
  return isKind(ref, 'PersistentVolumeClaim') ? 'exists' : 'ready';
}

function serialEdges(hooks: Resource[]): ProposedEdge[] {
  const kindRank = ({ ref }: Resource): number =>
    KIND_ORDER.includes(ref.kind) ? KIND_ORDER.indexOf(ref.kind) : KIND_ORDER.length;
  hooks.sort((a, b) => compareText(a.ref.name, b.ref.name) || kindRank(a) - kindRank(b));
  return hooks.flatMap((hook, index) => {
    const previous = hooks[index - 1];
    if (!previous) return [];
    const gate = blocksNextHook(previous.ref) ? 'ready' : 'exists';
    return edgeOf('wave', hook, previous, 'Helm hooks run one at a time', gate, locateWave(hook));
  });
}
