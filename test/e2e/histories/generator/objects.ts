/** The kinds of a history. The CRD of Kettle is in the input; those of Fabric and Valve come late, from outside. */
export const KINDS = {
  ConfigMap: { group: '', plural: 'configmaps', namespaced: true },
  Secret: { group: '', plural: 'secrets', namespaced: true },
  Namespace: { group: '', plural: 'namespaces', namespaced: false },
  CustomResourceDefinition: { group: 'apiextensions.k8s.io', plural: 'customresourcedefinitions', namespaced: false },
  Kettle: { group: undefined, plural: 'kettles', namespaced: true },
  Fabric: { group: undefined, plural: 'fabrics', namespaced: false },
  Valve: { group: undefined, plural: 'valves', namespaced: true },
} as const;

export type Kind = keyof typeof KINDS;

export interface Ref {
  readonly kind: Kind;
  readonly group: string;
  readonly namespace?: string;
  readonly name: string;
}

/** `home` is the history's own Namespace, which holds the records. Its other cluster-wide names start with that. */
export function refOf(home: string, kind: Kind, name: string, namespace = home): Ref {
  const { group = `${home}.example.com`, namespaced } = KINDS[kind];
  return { kind, group, name, namespace: namespaced ? namespace : undefined };
}

/** The Namespace that a stack may declare. */
export const dataNamespace = (home: string) => refOf(home, 'Namespace', `${home}-data`);

export const crdOf = (home: string, kind: Kind) =>
  refOf(home, 'CustomResourceDefinition', `${KINDS[kind].plural}.${home}.example.com`);

export const isContainer = ({ kind }: Ref) => kind === 'Namespace' || kind === 'CustomResourceDefinition';

export const holds = (container: Ref, { kind, group, namespace }: Ref) =>
  isContainer(container) && [namespace, `${KINDS[kind].plural}.${group}`].includes(container.name);

export const idOf = ({ kind, group, namespace, name }: Ref) =>
  [group ? `${kind}.${group}` : kind, namespace, name].filter(Boolean).join('/');

export const apiVersionOf = ({ group }: Ref) => (group ? `${group}/v1` : 'v1');

function crdSpec(name: string) {
  const [plural, ...group] = name.split('.');
  const [kind, { namespaced }] = Object.entries(KINDS).find(([, known]) => known.plural === plural);
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  return {
    group: group.join('.'),
    scope: namespaced ? 'Namespaced' : 'Cluster',
    names: { kind, plural },
    versions: [{ name: 'v1', served: true, storage: true, schema }],
  };
}

export function manifestOf(ref: Ref, metadata: object = {}) {
  const { kind, name, namespace } = ref;
  const spec = kind === 'CustomResourceDefinition' ? crdSpec(name) : undefined;
  return { apiVersion: apiVersionOf(ref), kind, metadata: { name, namespace, ...metadata }, spec };
}
