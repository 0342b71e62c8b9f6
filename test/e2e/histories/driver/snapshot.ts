import type { Step } from '../generator/history.js';
import { crdOf, dataNamespace, idOf, KINDS, type Kind, type Ref, refOf } from '../generator/objects.js';
import type { Seen, Snapshot } from '../oracle/evidence.js';
import { type Api, pathOf } from './api.js';

export interface Live extends Seen, Omit<Ref, 'kind'> {
  readonly kind: Kind;
  // biome-ignore lint/suspicious/noExplicitAny: any object of any kind
  readonly body: any;
}

export interface State extends Snapshot {
  readonly objects: readonly Live[];
  /** The Secrets of the stacks' records. */
  readonly records: readonly Live[];
}

/** The Namespace and the CRDs that a history can make. */
export function containersOf(home: string, steps: readonly Step[]): Ref[] {
  const declared = steps.flatMap(({ input }) => input);
  const custom = new Set(declared.map(({ kind }) => kind).filter((kind) => KINDS[kind].group === undefined));
  const data = declared.some(({ kind }) => kind === 'Namespace') ? [dataNamespace(home)] : [];
  return [...data, ...Array.from(custom, (kind) => crdOf(home, kind))];
}

function liveOf(home: string, kind: Kind, body): Live {
  const { name, namespace, uid, labels, annotations, ownerReferences = [] } = body.metadata;
  const ref = refOf(home, kind, name, namespace);
  return {
    ...ref,
    id: idOf(ref),
    path: pathOf(ref),
    uid,
    definedBy: `${KINDS[kind].plural}.${ref.group}`,
    marks: { ...labels, ...annotations },
    owners: ownerReferences.map((owner) => owner.uid),
    body,
  };
}

/** Reads all that a history has in the cluster. `doomed` has the UIDs that controllers have yet to delete. */
export async function snapshot(
  api: Api,
  home: string,
  containers: readonly Ref[],
  doomed: ReadonlySet<string>,
): Promise<State> {
  const namespaces = [home, ...containers.filter(({ kind }) => kind === 'Namespace').map(({ name }) => name)];
  const custom = (Object.keys(KINDS) as Kind[]).filter((kind) =>
    containers.some(({ name }) => name === crdOf(home, kind).name),
  );
  const lists = [
    ...namespaces.flatMap((namespace) => [
      refOf(home, 'ConfigMap', '', namespace),
      refOf(home, 'Secret', '', namespace),
    ]),
    ...custom.map((kind) => ({ ...refOf(home, kind, ''), namespace: undefined })),
  ];
  const read = async (ref: Ref) => {
    const found = await api.get(ref);
    return found ? (found.items ?? [found]).map((body) => liveOf(home, ref.kind, body)) : [];
  };
  const all: Live[] = (await Promise.all([...containers, ...lists].map(read)))
    .flat()
    .filter(
      ({ uid, name, body }) => !doomed.has(uid) && !body.metadata.deletionTimestamp && name !== 'kube-root-ca.crt',
    );
  const isRecord = ({ name }: Live) => name.startsWith('kplan.');
  return { at: Date.now(), objects: all.filter((one) => !isRecord(one)), records: all.filter(isRecord) };
}
