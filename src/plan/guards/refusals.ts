import pMap from 'p-map';
import { edgesBy } from '../../../graph/edge.js';
import { groupBy } from '../../base/collections.js';
import { isList, isObject, type Json } from '../../base/json.js';
import { type ApiError, faultOf, lacksRight } from '../../kube/api-error.js';
import { explainRefusal } from '../../kube/refusal.js';
import type { Dependency } from '../../model/dependency.js';
import { warning } from '../../model/diagnostic.js';
import { shape } from '../../ownership/shape.js';
import { type Decision, writes } from '../decision.js';
import { previewCreate } from '../observe/dry-run.js';
import type { LiveResource } from '../observe/resources.js';
import { type Planning, redactFor } from '../planning.js';

/**
 * A dry run sees nothing else in the plan. Reports the refusals that nothing in the plan could cure; the others
 * stay marked as checked at apply.
 */
export function reportRefusals(refused: readonly Decision[], decisions: readonly Decision[], planning: Planning): void {
  const written = new Set(decisions.filter(writes).map(({ resource }) => resource));
  const edges = edgesBy(planning.edges, 'dependent');
  const isComing = ({ prerequisite, rule }: Dependency): boolean =>
    written.has(prerequisite) || planning.peers.changes(prerequisite) || (rule === 'wave' && written.size > 1);
  for (const { resource: id, refusal, live } of refused) {
    const resource = planning.byId.get(id);
    if (!refusal || !resource) continue;
    const excused = isExcused(refusal, edges.get(id)?.filter(isComing) ?? []);
    const fault = faultOf(refusal);
    // These may well stand when their turn comes, so a person should know.
    if (excused && fault !== 'denied' && fault !== 'quota') continue;
    for (const diagnostic of explainRefusal(refusal, id, resource, redactFor(live, planning))) {
      const { code, message, source } = diagnostic;
      const doubt = excused ? 'is refused as things stand' : fault === 'webhook unreachable' && 'could not be checked';
      planning.report(doubt ? warning(code, `${doubt}: ${message}`, { resource: id, source }) : diagnostic);
    }
  }
}

function isExcused(refusal: ApiError, coming: readonly Dependency[]): boolean {
  const fault = faultOf(refusal);
  // Missing rights are listed together by their own check.
  if (lacksRight(refusal) && !refusal.message.includes('attempting to grant')) return true;
  if (fault === 'storage conflict' || fault === 'terminating') return true;
  if (fault === 'invalid') return coming.some(({ rule }) => rule === 'crd');
  return coming.length > 0;
}

/**
 * The server checks field names and types before it looks for the Namespace, so objects whose Namespace is still to
 * come can be checked that far. One dry run speaks for all the objects of one shape.
 */
export async function checkFields(
  found: readonly LiveResource[],
  isLenient: (object: LiveResource) => boolean,
  { cluster, marks, redact, report }: Planning,
): Promise<void> {
  const early = found.filter(({ unreachable }) => unreachable === 'namespace');
  const shapes = groupBy(
    early,
    ({ resource, address }) => `${address.apiVersion} ${address.kind} ${shapeOf(resource.manifest)}`,
  );
  const refused = async (object: LiveResource): Promise<boolean> => {
    const { resource, newName } = object;
    const body = shape(resource.manifest, { name: newName }, marks, undefined);
    const answer = await previewCreate(cluster, body, isLenient(object));
    if (answer.type !== 'refused' || faultOf(answer.error) !== 'invalid') return false;
    for (const diagnostic of explainRefusal(answer.error, resource.id, resource, redact)) report(diagnostic);
    return true;
  };
  await pMap(
    shapes.values(),
    async ([first, ...rest]) => (await refused(first)) && pMap(rest, refused, { concurrency: 4 }),
    { concurrency: 32 },
  );
}

function shapeOf(value: Json | undefined): string {
  if (isList(value)) return `[${[...new Set(value.map(shapeOf))]}]`;
  if (!isObject(value)) return (typeof value)[0] ?? '';
  return `{${Object.entries(value).map(([key, member]) => `${key}:${shapeOf(member)}`)}}`;
}
