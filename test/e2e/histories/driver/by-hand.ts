import { until } from '../../support/run.js';
import type { Change, Mark } from '../generator/history.js';
import { apiVersionOf, isContainer, manifestOf } from '../generator/objects.js';
import type { Api } from './api.js';
import type { Live, State } from './snapshot.js';

const annotated = (mark?: Mark) => (mark ? { annotations: Object.fromEntries([mark]) } : {});

/** Makes a change, and tells whether the cluster had what it needs. */
export async function makeChange(api: Api, change: Change, look: () => Promise<State>): Promise<boolean> {
  if (change.type === 'restore') return restore(api, await look(), change.backup);
  const { object, mark } = change;
  switch (change.type) {
    case 'late CRD':
      await api.create(object, manifestOf(object));
      await until(async () => (await api.get(object)).status.conditions.some(({ type }) => type === 'Established'));
      return true;
    case 'foreign':
      return Boolean(await api.create(object, manifestOf(object, annotated(mark))));
    case 'dependent': {
      const { kind, name } = change.owner;
      const owner = (await look()).objects.find((one) => one.kind === kind && one.name === name);
      const ownerReferences = owner && [{ apiVersion: apiVersionOf(owner), kind, name, uid: owner.uid }];
      return Boolean(owner && (await api.create(object, manifestOf(object, { ownerReferences }))));
    }
    default:
      return Boolean(await api.patch(object, { metadata: annotated(mark) }, change.manager));
  }
}

/** Makes every object and record anew, with the same marks and a new UID. Namespaces and CRDs stay. */
async function restore(api: Api, { objects, records }: State, backup: string): Promise<boolean> {
  const depth = ({ owners }: Live): number => {
    const owner = objects.find(({ uid }) => owners.includes(uid));
    return owner ? 1 + depth(owner) : 0;
  };
  const saved = [...records, ...objects.filter((one) => !isContainer(one))].sort((a, b) => depth(a) - depth(b));
  for (const object of saved.toReversed()) await api.delete(object);
  const uids = new Map<string, string>();
  for (const object of saved) {
    const { uid, resourceVersion: _, creationTimestamp: __, ...metadata } = object.body.metadata;
    metadata.labels = { ...metadata.labels, 'velero.io/restore-name': backup };
    metadata.ownerReferences &&= metadata.ownerReferences.map((one) => ({ ...one, uid: uids.get(one.uid) ?? one.uid }));
    const made = await api.create(object, { ...object.body, ...manifestOf(object, metadata), spec: object.body.spec });
    uids.set(uid, made.metadata.uid);
  }
  return records.length > 0;
}
