import { setMaxListeners } from 'node:events';
import { groupBy } from '../base/collections.js';
import { hashOf, type JsonObject } from '../base/json.js';
import { faultOf } from '../kube/api-error.js';
import { servedAsOrPreferred } from '../kube/discovery.js';
import { addressOf, isTerminating, uidOf } from '../kube/objects.js';
import type { Collection, WatchListener } from '../model/cluster.js';
import { formatId, refOf } from '../model/id.js';
import { stepKey } from '../model/plan.js';
import type { Resource } from '../model/resource.js';
import type { Stack } from '../model/stack.js';
import { contentOf } from '../ownership/hash.js';
import { marksOf, PART_OF } from '../ownership/marks.js';
import { namespaceResource } from '../plan/observe/namespaces.js';
import type { Snapshot } from './sources.js';

/** Gets the key of an object that has changed in more than its status, and the object unless it is gone. */
export type OnChange = (key: string, live: JsonObject | undefined) => void;

/** One kind of one stack. */
interface Group {
  readonly stack: Stack;
  readonly kind: Collection;
  readonly resources: readonly Resource[];
}

/** Watches the stacks' objects: one watch for each kind, or for each of its namespaces if no more is allowed. */
export class ObjectWatches {
  readonly #onChange: OnChange;
  /** By all that a watch depends on, so that one whose objects have changed starts again. */
  readonly #watches = new Map<string, AbortController>();
  #closed = false;

  constructor(onChange: OnChange) {
    this.#onChange = onChange;
  }

  async follow({ stacks, resources }: Snapshot): Promise<void> {
    const groups = await Promise.all(stacks.map((stack) => groupsOf(stack, resources.get(stack.key.name))));
    const nameOf = ({ stack: { cluster, key }, kind, resources: members }: Group): string =>
      hashOf('', [cluster.server, key.namespace, key.name, kind.apiVersion, members.map(({ id }) => id)]);
    const wanted = new Map(this.#closed ? [] : groups.flat().map((group) => [nameOf(group), group]));
    this.#stop((name) => !wanted.has(name));
    for (const [name, group] of wanted) {
      if (this.#watches.has(name)) continue;
      const stop = new AbortController();
      setMaxListeners(0, stop.signal);
      this.#watches.set(name, stop);
      this.#watch(group, stop.signal);
    }
  }

  close(): void {
    this.#closed = true;
    this.#stop(() => true);
  }

  #stop(chosen: (name: string) => boolean): void {
    for (const [name, stop] of this.#watches) {
      if (!chosen(name)) continue;
      stop.abort();
      this.#watches.delete(name);
    }
  }

  #watch(group: Group, signal: AbortSignal): void {
    const { stack, kind, resources } = group;
    const namespaces = groupBy(resources, ({ ref }) => ref.namespace);
    // Controllers copy the label onto their children, so only the ids of the input count.
    const seen = new Map<string, string | undefined>(resources.map(({ id }) => [id, 'not yet']));
    const see = (id: string, live: JsonObject | undefined): void => {
      const state = live && hashOf('', [uidOf(live) ?? '', isTerminating(live), contentOf(live)]);
      if (!seen.has(id) || seen.get(id) === state) return;
      seen.set(id, state);
      this.#onChange(stepKey(stack.key.name, id), live);
    };
    const wide = new AbortController();
    signal.addEventListener('abort', () => wide.abort());
    const listener: WatchListener = {
      onList: (objects) => {
        const listed = new Map(objects.map((object) => [formatId(refOf(object)), object]));
        for (const id of seen.keys()) see(id, listed.get(id));
      },
      onChange: (object, deleted) => see(formatId(refOf(object)), deleted ? undefined : object),
      // The watch goes on trying, and a plan says what is wrong.
      onError: (error) => {
        if (namespaces.size === 1 || faultOf(error) !== 'forbidden' || wide.signal.aborted) return;
        wide.abort();
        for (const some of namespaces.values()) this.#watch({ ...group, resources: some }, signal);
      },
    };
    const namespace = namespaces.size === 1 ? resources[0]?.ref.namespace : undefined;
    const labelSelector = `${PART_OF}=${marksOf(stack.key).label}`;
    stack.cluster.watch({ ...kind, namespace, labelSelector }, listener, wide.signal);
  }
}

async function groupsOf(stack: Stack, stated: ReadonlyMap<string, Resource> = new Map()): Promise<Group[]> {
  const discovery = await stack.cluster.discover();
  const implicit = stack.record.entries
    .filter((entry) => entry.implicit && !stated.has(entry.id))
    .map(({ id }) => namespaceResource(id.replace('Namespace/', ''), stack.config.source));
  const members = [...stated.values(), ...implicit].filter(
    ({ directives, manifest }) => !directives.hook && directives.mode !== 'await' && addressOf(manifest).name !== '',
  );
  const kindOf = ({ manifest }: Resource): Collection | undefined =>
    servedAsOrPreferred(discovery, addressOf(manifest));
  return [...groupBy(members, kindOf)].flatMap(([kind, resources]) =>
    kind ? { stack, kind: { apiVersion: kind.apiVersion, kind: kind.kind }, resources } : [],
  );
}
