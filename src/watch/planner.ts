import type { JsonObject } from '../base/json.js';
import { isTerminating, uidOf } from '../kube/objects.js';
import { verifiedHash } from '../ownership/hash.js';
import { isOneShot } from '../plan/decide/jobs.js';
import { openScope } from '../workflow/scope.js';
import type { Connect } from '../workflow/session.js';
import { proposeApply, type Scope } from '../workflow/stacks/plan.js';
import { keyOf, splitKey, type WatchOptions } from './options.js';
import type { Planned } from './repair.js';
import type { Snapshot } from './sources.js';

/** Plans a snapshot of the sources against the cluster as it is now. */
export class Planner {
  readonly #options: WatchOptions;
  readonly #connect: Connect;
  /** By key, for the few objects that have any: the fields that the last plan left to others. */
  readonly #left = new Map<string, readonly string[]>();

  constructor(options: WatchOptions, connect: Connect) {
    this.#options = options;
    this.#connect = connect;
  }

  async open({ declared, resources }: Snapshot): Promise<Scope> {
    const scope = await openScope(declared, this.#options, this.#connect);
    const stacks = scope.stacks.map((one) => ({
      ...one,
      documents: [...(resources.get(one.key.name)?.values() ?? [])],
    }));
    return { ...scope, stacks };
  }

  /** Leaves out the objects that are exactly as kplan last wrote them, which is how its own writes are ignored. */
  unexplained(scope: Scope, suspects: ReadonlyMap<string, JsonObject | undefined>): string[] {
    return scope.stacks.flatMap(({ key: { name }, stored }) =>
      (stored?.record.entries ?? []).flatMap(({ id, uid, verified }) => {
        const key = keyOf(name, id);
        if (!suspects.has(key)) return [];
        const live = suspects.get(key);
        const isSame = live && uidOf(live) === uid && !isTerminating(live);
        return isSame && verifiedHash(stored?.record.salt ?? '', live, this.#left.get(key)) === verified ? [] : key;
      }),
    );
  }

  /** With `keys`, only for those objects, what they need, and the Jobs that may have to fill in one that is gone. */
  async plan(scope: Scope, { resources }: Snapshot, keys?: readonly string[], someGone = false): Promise<Planned[]> {
    const jobs = someGone
      ? [...resources.values()].flatMap((all) =>
          [...all.values()].filter((one) => isOneShot(one) && !one.directives.hook),
        )
      : [];
    const targets = keys && [...keys.map((key) => splitKey(key)[1]), ...jobs.map(({ id }) => id)];
    const proposals = await proposeApply(scope, { ...this.#options, targets });
    if (!keys) this.#left.clear();
    return proposals.map((proposal, index) => {
      const { stack, sightings } = proposal.work;
      for (const { resource, leave } of sightings) {
        if (leave?.length) this.#left.set(keyOf(stack.name, resource), leave);
        else this.#left.delete(keyOf(stack.name, resource));
      }
      const record = scope.stacks[index]?.stored?.record;
      return { proposal, record, resources: resources.get(stack.name) ?? new Map() };
    });
  }
}
