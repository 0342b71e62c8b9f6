import { groupBy } from '../../base/collections.js';
import type { JsonObject } from '../../base/json.js';
import { uidOf } from '../../kube/objects.js';
import { type Diagnostic, problem } from '../../model/diagnostic.js';
import type { Resource } from '../../model/resource.js';
import { describeSet, partOf, stampedByUs } from '../../ownership/marks.js';
import { foreignOwner } from '../../ownership/other-tools.js';
import type { Planning } from '../decision.js';

/** How the stack comes to write an object that exists. */
export interface Claim {
  /** Set unless it is the stack's already: `adopted`, `adopted from Helm release web`. */
  readonly adoption?: string;
  readonly adoptedFrom?: string;
}

/** Reports an object that someone else owns, unless the user has agreed to take it. */
export function claim(resource: Resource, live: JsonObject, planning: Planning): Claim {
  const { marks, entries, options, standing, report } = planning;
  const entry = entries.get(resource.id);
  const adoptedFrom = foreignOwner(live);
  const label = partOf(live);
  const ours = label === marks.label && (uidOf(live) === entry?.uid || stampedByUs(live, marks));
  // Marks that the manifest itself carries, or that were there at adoption, say nothing new.
  const expected = [entry?.adoptedFrom, foreignOwner(resource.manifest), ...(ours && !entry ? [adoptedFrom] : [])];
  const tool = expected.includes(adoptedFrom) ? undefined : adoptedFrom;
  if (ours && !tool) return { adoptedFrom };
  const owner = label && label !== marks.label ? describeSet(live) : tool;
  if (label && standing.givers.has(label) && !standing.reserved.has(resource.id))
    return { adoption: `handed over by ${owner?.replace(/ \(.*/, '')}`, adoptedFrom };
  if (owner && !options.adopt) {
    const hint = tool === owner ? 'take it over with --adopt, and stop managing it with that tool' : stackHint(owner);
    report(
      problem('owned-elsewhere', `this object already belongs to ${owner}`, {
        resource: resource.id,
        source: resource.source,
        hint,
      }),
    );
  }
  return { adoption: owner ? `adopted from ${owner}` : 'adopted', adoptedFrom };
}

function stackHint(owner: string): string {
  const [, name, namespace] = /^stack (\S+) .* (\S+)\)$/.exec(owner) ?? [];
  const same = name ? `if this is that stack, pass --stack ${name} --state-namespace ${namespace}; otherwise ` : '';
  return `${same}take it over with --adopt`;
}

/** One error for each other owner, where a renamed folder would give one for each object. */
export function byOwner(diagnostics: readonly Diagnostic[]): Diagnostic[] {
  const groups = groupBy(diagnostics, (one) => (one.code === 'owned-elsewhere' ? `${one.stack} ${one.message}` : one));
  return [...groups.values()].map(([first, ...rest]) => {
    if (rest.length === 0) return first;
    const shown = [first, ...rest].slice(0, 10).map(({ resource, source }) => ({ resource, source, text: '' }));
    const details = rest.length < 10 ? shown : [...shown, { text: `and ${rest.length - 9} more` }];
    const message = first.message.replace(/^this object already belongs/, `${rest.length + 1} objects already belong`);
    return { ...first, message, details, resource: undefined, source: undefined };
  });
}
