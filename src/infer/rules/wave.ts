import { blocksNextHook } from '../../annotations/hooks.js';
import { compareText } from '../../base/collections.js';
import { objectAt } from '../../base/json.js';
import { isKind } from '../../kube/kinds.js';
import type { Gate } from '../../model/dependency.js';
import type { Resource } from '../../model/resource.js';
import type { Context, Findings } from '../context.js';
import { type Link, link } from '../edge.js';
import type { Locate } from '../locate.js';
import { isStructural, type Stage, stagesOf } from '../stages.js';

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

export function waveRule({ catalog }: Context, earlier: readonly Link[]): Findings {
  const stages = stagesOf(catalog, earlier);
  const containers = new Set(earlier.filter(isStructural).map(({ prerequisite }) => prerequisite));
  const links = stages.flatMap((stage, index) => {
    const previous = stages[index - 1];
    const chain = serialLinks(
      stage.members.filter(({ id, directives }) => directives.hook?.serial && !containers.has(id)),
    );
    if (!previous) return chain;
    const barrier = { id: nameOf(previous) };
    return [
      ...previous.members.map((member) =>
        link('wave', { ...barrier, source: member.source }, member, barrier.id, gateOf(member), orderingLine(member)),
      ),
      ...stage.members.map((member) => link('wave', member, barrier, nameOf(stage), 'ready', orderingLine(member))),
      ...chain,
    ];
  });
  return { links, stages };
}

function orderingLine({ manifest, source, locate }: Resource): Locate {
  return () => {
    const key = Object.keys(objectAt(manifest, 'metadata', 'annotations')).find((one) => ORDERING_KEY.test(one));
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

function serialLinks(hooks: Resource[]): Link[] {
  const place = ({ ref }: Resource): number =>
    KIND_ORDER.includes(ref.kind) ? KIND_ORDER.indexOf(ref.kind) : KIND_ORDER.length;
  hooks.sort((a, b) => compareText(a.ref.name, b.ref.name) || place(a) - place(b));
  return hooks.flatMap((hook, index) => {
    const previous = hooks[index - 1];
    return previous
      ? link(
          'wave',
          hook,
          previous,
          'Helm hooks run one at a time',
          blocksNextHook(previous.ref) ? 'ready' : 'exists',
          orderingLine(hook),
        )
      : [];
  });
}
