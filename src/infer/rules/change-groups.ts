import { append } from '../../base/collections.js';
import { type Diagnostic, warning } from '../../model/diagnostic.js';
import type { GroupRule } from '../../model/directives.js';
import type { Resource } from '../../model/resource.js';
import type { Context, RuleResult } from '../context.js';
import { edgeOf, type ProposedEdge } from '../edge.js';

/** Past this many pairs, a rule goes through a barrier. */
const MAX_DIRECT_EDGES = 1000;

interface RuleUse {
  readonly resource: Resource;
  readonly rule: GroupRule;
}

/** kapp's change rules, which are `depends-on` between groups. */
export function changeGroupRule({ catalog }: Context): RuleResult {
  const groups = new Map<string, Resource[]>();
  const usesByRule = new Map<string, RuleUse[]>();
  const diagnostics: Diagnostic[] = [];
  for (const resource of catalog.resources) {
    for (const group of new Set(resource.directives.groups)) append(groups, group, resource);
    for (const rule of resource.directives.groupRules) {
      const { action, order, groupAction, group, source } = rule;
      const text = `${action} ${order} ${groupAction} ${group}`;
      if ((action === 'upsert') === (groupAction === 'upserting')) append(usesByRule, text, { resource, rule });
      else if ((action === 'upsert') === (order === 'after')) {
        const hint = 'kplan deletes only after everything else is applied';
        const message = `kplan does not honour the change rule "${text}"`;
        diagnostics.push(warning('ignored-annotation', message, { resource: resource.id, source, hint }));
      }
    }
  }

  const edges = [...usesByRule].flatMap(([text, uses]) => edgesOfRule(text, uses, groups));
  return { edges, diagnostics };
}

/** The edges of all the resources that have the rule `text`. A resource never waits for itself as a member. */
function edgesOfRule(
  text: string,
  uses: readonly RuleUse[],
  groups: ReadonlyMap<string, readonly Resource[]>,
): ProposedEdge[] {
  const barrier = text.replaceAll('/', ':');
  const usesByMembers = uses.filter(({ resource, rule }) => resource.directives.groups.includes(rule.group));
  let barrierBuilt = false;
  return uses.flatMap((use) => {
    const { resource, rule } = use;
    const members = groups.get(rule.group) ?? [];
    // A dependent is written after its prerequisite, and deleted before it.
    const resourceWaits = (rule.action === 'upsert') === (rule.order === 'after');
    const join = (near: string, far: string): ProposedEdge => {
      const [id, other] = resourceWaits ? [near, far] : [far, near];
      const edge = edgeOf('depends-on', { id, source: rule.source }, { id: other }, text);
      return { ...edge, teardownOnly: rule.action === 'delete' };
    };
    // Two members with one rule about their own group are a cycle either way.
    if (uses.length * members.length <= MAX_DIRECT_EDGES || (usesByMembers.length === 1 && usesByMembers[0] === use)) {
      return members.filter((member) => member !== resource).map(({ id }) => join(resource.id, id));
    }
    const rest = barrierBuilt ? [] : members.map(({ id }) => join(barrier, id));
    barrierBuilt = true;
    return [join(resource.id, barrier), ...rest];
  });
}
