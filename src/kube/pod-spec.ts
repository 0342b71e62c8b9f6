import {
  type FieldPath,
  isList,
  isObject,
  type Json,
  type JsonObject,
  objectAt,
  objectsAt,
  valueAt,
} from '../base/json.js';
import { formatKind, refOf } from '../model/id.js';
import { builtinKind } from './kinds.js';

export interface PodTemplate {
  /** The path of `spec` in the manifest, such as `spec.template.spec`. */
  readonly path: FieldPath;
  readonly spec: JsonObject;
  /** The labels that the pods get. */
  readonly labels: JsonObject;
}

const TEMPLATE_SPEC = ['spec', 'template', 'spec'];

const POD_SPEC_PATHS: Readonly<Record<string, FieldPath>> = {
  Pod: ['spec'],
  PodTemplate: ['template', 'spec'],
  ReplicationController: TEMPLATE_SPEC,
  'DaemonSet.apps': TEMPLATE_SPEC,
  'Deployment.apps': TEMPLATE_SPEC,
  'ReplicaSet.apps': TEMPLATE_SPEC,
  'StatefulSet.apps': TEMPLATE_SPEC,
  'Job.batch': TEMPLATE_SPEC,
  'CronJob.batch': ['spec', 'jobTemplate', ...TEMPLATE_SPEC],
};

/** The built-in kinds that are pods or make them. A PodTemplate does neither by itself. */
export const POD_SPEC_KINDS: readonly string[] = Object.keys(POD_SPEC_PATHS).filter((kind) => kind !== 'PodTemplate');

/** The pod specs in an object. In a custom kind, that is anything under `spec` with a list of named containers. */
export function podTemplates(manifest: JsonObject): PodTemplate[] {
  const ref = refOf(manifest);
  const known = POD_SPEC_PATHS[formatKind(ref)];
  const builtinPaths = isList(known) && isObject(valueAt(manifest, ...known)) ? [known] : [];
  const paths = builtinKind(ref) ? builtinPaths : findPodSpecs(manifest.spec, ['spec']);
  return paths.map((path) => ({
    path,
    spec: objectAt(manifest, ...path),
    labels: objectAt(manifest, ...path.slice(0, -1), 'metadata', 'labels'),
  }));
}

function findPodSpecs(value: Json | undefined, path: FieldPath): FieldPath[] {
  if (isList(value))
    return value.flatMap((item, index) => (isObject(item) ? findPodSpecs(item, [...path, index]) : []));
  if (!isObject(value)) return [];
  if (objectsAt(value, 'containers').some(isContainer)) return [path];
  return Object.keys(value).flatMap((key) =>
    typeof value[key] === 'object' ? findPodSpecs(value[key], [...path, key]) : [],
  );
}

function isContainer(value: JsonObject): boolean {
  // Policy engines describe pods with wildcards in place of names.
  return typeof value.name === 'string' ? /^[a-z0-9-]+$/.test(value.name) : typeof value.image === 'string';
}

/** The containers of a pod spec, init containers first. */
export function containersOf(podSpec: unknown): JsonObject[] {
  return ['initContainers', 'containers'].flatMap((field) => objectsAt(podSpec, field));
}
