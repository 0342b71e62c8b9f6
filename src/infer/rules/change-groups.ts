import { type Diagnostic, warning } from '../../model/diagnostic.js';
import type { GroupRule } from '../../model/intent.js';
import type { Resource } from '../../model/resource.js';
import { append } from '../collections.js';
import type { Context, Findings } from '../context.js';
import { type Link, link } from '../link.js';

/** Past this many pairs, a rule goes through a barrier. */
const MAX_DIRECT_EDGES = 1000;

/** kapp's change rules, which are `depends-on` between groups. */
export function changeGroupRule({ catalog }: Context): Findings {
  const groups = new Map<string, Resource[]>();
  const followers = new Map<string, { resource: Resource; rule: GroupRule }[]>();
  const diagnostics: Diagnostic[] = [];
  for (const resource of catalog.resources) {
    for (const group of new Set(resource.intent.groups)) append(groups, group, resource);
    for (const rule of resource.intent.groupRules) {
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

  const links = [...followers].flatMap(([words, holders]) => {
    const barrier = words.replaceAll('/', ':');
    return holders.flatMap(({ resource, rule }, position) => {
      const members = groups.get(rule.group) ?? [];
      // A dependent is written after its prerequisite, and deleted before it.
      const holderWaits = (rule.action === 'upsert') === (rule.order === 'after');
      const join = (holder: string, member: string): Link => {
        const [id, other] = holderWaits ? [holder, member] : [member, holder];
        const edge = link('depends-on', { id, source: rule.source }, { id: other }, words);
        return { ...edge, teardownOnly: rule.action === 'delete' };
      };
      if (holders.length * members.length <= MAX_DIRECT_EDGES || holders.length === 1) {
        return members.filter((member) => member !== resource).map((member) => join(resource.id, member.id));
      }
      return [join(resource.id, barrier), ...(position === 0 ? members.map(({ id }) => join(barrier, id)) : [])];
    });
  });
  return { links, diagnostics };
}
