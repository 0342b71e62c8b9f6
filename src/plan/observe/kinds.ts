import { textAt } from '../../base/json.js';
import { nearest } from '../../base/nearest.js';
import { definedKinds } from '../../ecosystems/index.js';
import { served, servedAs } from '../../kube/discovery.js';
import { builtinKind, isKind } from '../../kube/kinds.js';
import type { Discovery } from '../../model/cluster.js';
import { type Diagnostic, problem } from '../../model/diagnostic.js';
import { formatKind, splitApiVersion } from '../../model/id.js';
import type { Resource } from '../../model/resource.js';
import type { Planning } from '../planning.js';

/**
 * Reports each resource whose kind the cluster will never serve, and gives the rest. A kind that is not served yet
 * may come from the input, or at run time from an operator or anything else that the resource is said to wait for.
 */
export function withKnownKinds(resources: readonly Resource[], discovery: Discovery, planning: Planning): Resource[] {
  const defined = new Map(
    planning.definers
      .flatMap(({ manifest }) => definedKinds(manifest))
      .map((kind) => [formatKind(kind), kind.versions]),
  );
  const aggregated = planning.definers
    .filter(({ ref }) => isKind(ref, 'APIService.apiregistration.k8s.io'))
    .map(({ manifest }) => textAt(manifest, 'spec', 'group'));
  const awaitsOperator = new Set(
    planning.edges.flatMap(({ rule, dependent }) => (rule === 'operator' || rule === 'depends-on' ? dependent : [])),
  );
  const inWave = new Set(planning.graph.edges.flatMap(({ rule, dependent }) => (rule === 'wave' ? dependent : [])));

  return resources.filter((resource) => {
    const { id, ref, manifest, directives } = resource;
    const apiVersion = textAt(manifest, 'apiVersion') ?? '';
    const versions = defined.get(formatKind(ref));
    if (
      versions
        ? versions.includes(splitApiVersion(apiVersion).version)
        : servedAs(discovery, { apiVersion, kind: ref.kind })
    ) {
      return true;
    }
    const newGroup = ref.group.includes('.') && !served(discovery, ref) && !builtinKind(ref) && !versions;
    const follows = awaitsOperator.has(id) || inWave.has(id) || planning.config.dependsOn.length > 0;
    if (newGroup && (follows || aggregated.includes(ref.group))) return true;
    if (directives.kindComesLater || directives.mode === 'await') return true;
    planning.report(unknownKind(resource, apiVersion, discovery, defined));
    return false;
  });
}

function unknownKind(
  { id, ref, locate }: Resource,
  apiVersion: string,
  discovery: Discovery,
  defined: ReadonlyMap<string, readonly string[]>,
): Diagnostic {
  const place = { resource: id, source: locate(['kind']) };
  const ownVersions = defined.get(formatKind(ref))?.map((version) => `${ref.group}/${version}`);
  if (!ownVersions && discovery.brokenGroups.has(ref.group)) return brokenGroup(ref.group, place);
  const known = [...discovery.kinds.values()].flat();
  const versions = ownVersions ?? known.filter(({ kind }) => kind === ref.kind).map((kind) => kind.apiVersion);
  if (versions.length > 0) {
    const hint = `${ref.kind} is served as ${versions.join(', ')}`;
    return problem('unknown-kind', `unknown kind ${ref.kind} in ${apiVersion}`, {
      ...place,
      source: locate(['apiVersion']),
      hint,
    });
  }
  const names = [...known.map(({ kind }) => kind), ...[...defined.keys()].map((name) => name.split('.')[0] ?? '')];
  const guess = nearest(ref.kind, names);
  const hint = guess
    ? `did you mean ${guess}?`
    : 'add its CRD to the input; if an operator makes that at run time, name the operator in kplan.dev/depends-on';
  return problem('unknown-kind', `unknown kind ${ref.kind} in ${apiVersion}`, { ...place, hint });
}

export function brokenGroup(group: string, place: Pick<Diagnostic, 'resource' | 'source'>): Diagnostic {
  return problem('api-unavailable', `the API group ${group} does not answer, so its objects cannot be read`, {
    ...place,
    hint: 'repair or delete its APIService: `kubectl get apiservices` shows which is unavailable',
  });
}
