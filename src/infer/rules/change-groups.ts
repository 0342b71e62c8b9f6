import { append } from '../../base/collections.js';
import { type Diagnostic, warning } from '../../model/diagnostic.js';
import type { GroupRule } from '../../model/directives.js';
import type { Resource } from '../../model/resource.js';
import type { Context, Findings } from '../context.js';
import { type Link, link } from '../edge.js';

/** Past this many pairs, a rule goes through a barrier. */
const MAX_DIRECT_EDGES = 1000;

interface Holder {
  readonly resource: Resource;
  readonly rule: GroupRule;
}

/** kapp's change rules, which are `depends-on` between groups. */
export function changeGroupRule({ catalog }: Context): Findings {
  const groups = new Map<string, Resource[]>();
  const followers = new Map<string, Holder[]>();
  const diagnostics: Diagnostic[] = [];
  for (const resource of catalog.resources) {
    for (const group of new Set(resource.directives.groups)) append(groups, group, resource);
    for (const rule of resource.directives.groupRules) {
      const { action, order, groupAction, group, source } = rule;
      const words = `${action} ${order} ${groupAction} ${group}`;
      if ((action === 'upsert') === (groupAction === 'upserting')) append(followers, words, { resource, rule });
      else if ((action === 'upsert') === (order === 'after')) {
        const hint = 'kplan deletes only after everything else is applied';
        diagnostics.push(
          warning('ignored-annotation', `kplan does not honour the change rule "${words}"`, {
            resource: resource.id,
            source,
            hint,
          }),
        );
      }
    }
  }

  const links = [...followers].flatMap(([words, holders]) => linksOf(words, holders, groups));
  return { links, diagnostics };
}

/** The edges of all the resources that have the rule `words`. A resource never waits for itself as a member. */
function linksOf(words: string, holders: readonly Holder[], groups: ReadonlyMap<string, readonly Resource[]>): Link[] {
  const barrier = words.replaceAll('/', ':');
  const insiders = holders.filter(({ resource, rule }) => resource.directives.groups.includes(rule.group));
  let barrierBuilt = false;
  return holders.flatMap((holder) => {
    const { resource, rule } = holder;
    const members = groups.get(rule.group) ?? [];
    // A dependent is written after its prerequisite, and deleted before it.
    const holderWaits = (rule.action === 'upsert') === (rule.order === 'after');
    const join = (near: string, far: string): Link => {
      const [id, other] = holderWaits ? [near, far] : [far, near];
      const edge = link('depends-on', { id, source: rule.source }, { id: other }, words);
      return { ...edge, teardownOnly: rule.action === 'delete' };
    };
    // Two members with one rule about their own group are a cycle either way.
    if (holders.length * members.length <= MAX_DIRECT_EDGES || (insiders.length === 1 && insiders[0] === holder)) {
      return members.filter((member) => member !== resource).map(({ id }) => join(resource.id, id));
    }
    const rest = barrierBuilt ? [] : members.map(({ id }) => join(barrier, id));
    barrierBuilt = true;
    return [join(resource.id, barrier), ...rest];
  });
}
