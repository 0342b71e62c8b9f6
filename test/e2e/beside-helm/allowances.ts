// All that the comparison lets pass, each with its reason.

/** Keys of an object's own labels and annotations. */
const BOOKKEEPING = [
  // How each tool knows its objects.
  /^(applyset\.kubernetes\.io\/part-of|kplan\.dev\/stack|meta\.helm\.sh\/.*)$/,
  // Counters of rollouts, and the progress of a claim's binding.
  /^(deployment\.kubernetes\.io\/revision|deprecated\.daemonset\.template\.generation)$/,
  /^(pv|volume|volume\.beta)\.kubernetes\.io\//,
];

const withoutBookkeeping = (map = {}) =>
  Object.fromEntries(Object.entries(map).filter(([key]) => !BOOKKEEPING.some((pattern) => pattern.test(key))));

/** What is compared of a live object. */
export function comparable(live) {
  const text = JSON.stringify(live)
    // A Job's selector holds its UID, and admission gives a Pod's token volume a random name.
    .replaceAll(live.metadata.uid, 'UID')
    .replace(/kube-api-access-\w{5}/g, 'kube-api-access');
  const { status: _, metadata, ...object } = JSON.parse(text);
  const [labels, annotations] = [metadata.labels, metadata.annotations].map((map) => withoutBookkeeping(map));
  // The server gives a Job with no label those of its pod template, and kplan's mark is a label.
  if (object.kind === 'Job') Object.assign(labels, { ...object.spec.template.metadata.labels, ...labels });
  // Helm adds this label where the chart does not.
  if (labels['app.kubernetes.io/managed-by'] === 'Helm') delete labels['app.kubernetes.io/managed-by'];
  // Controllers fill these in, sooner or later.
  if (object.aggregationRule) delete object.rules;
  if (object.kind === 'PersistentVolumeClaim') delete object.spec.volumeName;
  return { ...object, metadata: { labels, annotations } };
}

/** Where kplan means to differ from Helm. A difference has a `stage`, a `kind`, an `id`, and what `compare.ts` adds. */
export const DELIBERATE = [
  {
    reason: 'kplan upgrades the CRDs of crds/, which Helm writes only once',
    covers: ({ stage, kind, fromCrds }) => stage === 'upgrade' && kind === 'field differs' && fromCrds,
  },
  {
    reason: 'a destroy deletes the CRDs of crds/ that kplan created, which Helm leaves',
    covers: ({ stage, kind, fromCrds }) => stage === 'uninstall' && kind === 'object only under Helm' && fromCrds,
  },
  {
    reason: 'a destroy deletes the objects of hooks, which Helm leaves',
    covers: ({ stage, kind, isHook }) => stage === 'uninstall' && kind === 'object only under Helm' && isHook,
  },
  {
    reason: 'an unchanged hook ServiceAccount keeps its UID, so the tokens of running pods stay valid',
    covers: ({ kind, id, existed }) =>
      ['hook only under Helm', 'recreated only under Helm'].includes(kind) &&
      id.startsWith('serviceaccounts/') &&
      existed,
  },
  {
    reason: 'on the way back, Helm makes anew what it makes anew in any upgrade of that chart',
    covers: ({ kind }) => kind.endsWith(', as by any helm upgrade'),
  },
];
