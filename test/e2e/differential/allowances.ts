// All that the comparison lets pass, each with its reason.
import { isDeepStrictEqual } from 'node:util';
import { overlaps } from './compare.js';

/** Keys of the object's own labels and annotations. */
const BOOKKEEPING = [
  // How kplan and kubectl know their objects.
  'applyset.kubernetes.io/part-of',
  'kplan.dev/stack',
  'kubectl.kubernetes.io/last-applied-configuration',
  // Counters of rollouts.
  'deployment.kubernetes.io/revision',
  'deprecated.daemonset.template.generation',
];

/** What is compared of a live object in `lane`, whose manifest is `manifest`. */
export function comparable(live, lane: string, manifest) {
  const text = JSON.stringify(live)
    // The copies differ in their lane, and a Job's selector holds its UID.
    .replaceAll(lane, 'LANE')
    .replaceAll(live.metadata.uid, 'UID')
    // Admission gives a Pod's token volume a random name.
    .replace(/kube-api-access-\w{5}/g, 'kube-api-access');
  // The status, and the rest of the metadata, are the server's account of the object's past.
  const { status: _, metadata, ...object } = JSON.parse(text);
  const { labels = {}, annotations = {}, finalizers, ownerReferences } = metadata;
  for (const key of BOOKKEEPING) for (const map of [labels, annotations]) delete map[key];
  object.metadata = { labels, annotations, finalizers, ownerReferences };

  // kubectl itself has changed on a key with no value: 1.30 makes it empty, as Helm does, and 1.34 leaves it out.
  for (const [map, stated] of [
    [labels, manifest.metadata.labels],
    [annotations, manifest.metadata.annotations],
    [object.data, { ...manifest.data, ...manifest.stringData }],
  ])
    for (const key of Object.keys(map ?? {})) if (stated?.[key] === null && !map[key]) delete map[key];
  if (object.data && Object.keys(object.data).length === 0) delete object.data;
  // Where a custom resource's schema allows a null, it can be a value, such as one that unsets a chart's default.
  if (!/^(v1|apps\/|batch\/|policy\/|autoscaling\/|[^/]*\.k8s\.io\/)/.test(manifest.apiVersion))
    object.spec &&= JSON.parse(JSON.stringify(object.spec, (_key, value) => value ?? undefined));

  const { spec } = object;
  if (manifest.kind === 'Service') {
    // The cluster allocates addresses and node ports. Whether there is an address still counts.
    const address = (ip) => (ip && ip !== 'None' ? 'allocated' : ip);
    Object.assign(spec, { clusterIP: address(spec.clusterIP), clusterIPs: spec.clusterIPs?.map(address) });
    spec.healthCheckNodePort &&= 'allocated';
    // So it does the families of a headless Service, by whether that had a selector when it was made.
    if (spec.clusterIP === 'None' && !manifest.spec.ipFamilyPolicy)
      Object.assign(spec, { ipFamilies: 0, ipFamilyPolicy: 0 });
    for (const port of spec.ports ?? []) delete port.nodePort;
  }
  // The scheduler allocates a node, in its own time.
  if (manifest.kind === 'Pod') delete spec.nodeName;
  // The server gives a Job without labels those of its pods, and kplan's Job always has its mark.
  if (manifest.kind === 'Job' && !Object.values(manifest.metadata.labels ?? {}).some((value) => value !== null))
    delete object.metadata.labels;
  return object;
}

/** Whether the plan may show a replacement although kubectl updates in place. `before` is the live object. */
export function mayReplace(before, b) {
  // A changed Job is run again.
  if (b.kind === 'Job') return true;
  // The server puts a removed account back from its alias, so kubectl's Pod keeps it and a fresh one lacks it.
  if (b.kind === 'Pod') return before.spec.serviceAccountName !== (b.spec.serviceAccountName ?? 'default');
  // The server puts a removed `clusterIP: None` back, so kubectl's Service stays headless and a fresh one is not.
  return before.spec?.clusterIP === 'None' && b.spec?.clusterIP !== 'None' && b.spec?.type !== 'ExternalName';
}

/** Whether a warning of the plan names this field as one that stays. With `--revert-edits` a person's may not. */
export function planSaidSo(path: string, warnings, reverts: boolean) {
  return warnings
    .filter(({ code }) => code === 'field-stays' || (code === 'edited-by-hand' && !reverts))
    .flatMap(({ details = [] }) => details.map(({ text }) => /^(\[[^\]]*]|[^\s:,])*/.exec(text)[0]))
    .some((said) => overlaps(said, path));
}

/** The variables that a container gets: the last of a name wins, and `$(NAME)` is the value so far. */
function effectiveEnv(env) {
  const variables = new Map();
  for (const { name, value, valueFrom } of env) {
    const expand = (text, other) => (variables.has(other) ? `<${JSON.stringify(variables.get(other))}>` : text);
    variables.set(name, { name, value: value?.replace(/\$\((\w+)\)/g, expand), valueFrom });
  }
  return [...variables.keys()].sort().map((name) => variables.get(name));
}

/** If the plan said that it drops a repeated variable or port, what counts is that the container gets the same. */
export function asContainersSeeIt(object, warnings) {
  if (!warnings.some(({ code }) => code === 'repeated-item')) return object;
  return JSON.parse(JSON.stringify(object), (key, value) => {
    if (key !== 'containers' && key !== 'initContainers') return value;
    return value.map(({ env, ports, ...rest }) => ({
      ...rest,
      env: env && effectiveEnv(env),
      ports: ports?.filter((port, index) => !ports.slice(index + 1).some((later) => isDeepStrictEqual(later, port))),
    }));
  });
}
