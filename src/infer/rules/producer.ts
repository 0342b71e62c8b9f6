import { append, groupBy } from '../../base/collections.js';
import { textAt } from '../../base/json.js';
import type { Gate, LooseReference } from '../../model/dependency.js';
import type { Source } from '../../model/diagnostic.js';
import { parseId } from '../../model/id.js';
import type { Resource } from '../../model/resource.js';
import type { Context, RuleResult } from '../context.js';
import { edgeOf, type ProposedEdge } from '../edge.js';
import { locator } from '../fields.js';
import type { Reference } from '../references/reference.js';
import { type PrivilegedJob, privilegedJobs, writtenBy } from '../workloads/jobs.js';
import { allows, type Grant } from '../workloads/rbac.js';

/** The objects that Kubernetes itself puts in every cluster or namespace. */
const ALWAYS_PRESENT = [
  /^ServiceAccount\/[^/]+\/default$/,
  /^ConfigMap\/[^/]+\/kube-root-ca\.crt$/,
  /^PriorityClass\.[^/]+\/system-/,
  /^ClusterRole\.[^/]+\/(cluster-admin|admin|edit|view|system:.*)$/,
  /^Role\.[^/]+\/kube-system\/extension-apiserver-authentication-reader$/,
];
const CREATE_WORD = /^(create|generate|gen|apply|init|bootstrap)$/;

/** Finds what creates each object that is referred to and is not in the input. References with none are loose. */
export function producerRule(context: Context): RuleResult {
  const { catalog, references, products, workloads } = context;
  const jobs = privilegedJobs(context);
  const jobsByWord = new Map<string, PrivilegedJob[]>();
  for (const job of jobs) for (const word of job.words) append(jobsByWord, word, job);
  const creators = secretCreators(context);
  const classOf = ({ manifest }: Resource): string =>
    `StorageClass.storage.k8s.io/${textAt(manifest, 'spec', 'storageClassName')}`;
  const staticClasses = new Set(catalog.ofKind('PersistentVolume').map(classOf));

  const edges: ProposedEdge[] = [];
  const createdNames = new Map<Resource, string[]>();
  const looseReferences: LooseReference[] = [];
  const missing = references.filter(
    ({ target }) =>
      !catalog.byId.has(target) &&
      !ALWAYS_PRESENT.some((pattern) => pattern.test(target)) &&
      !staticClasses.has(target),
  );
  for (const [target, uses] of groupBy(missing, (reference) => reference.target)) {
    const { kind, name } = parseId(target);
    const reason = `makes ${kind}/${name}`;
    const wait = (use: Reference, producer: Resource, gate: Gate, tentative: boolean, why = reason): void => {
      edges.push({ ...edgeOf('producer', use.referrer, producer, why, gate, use.locate), tentative });
    };
    const product = products.get(target);
    if (product) {
      // Only a pod is stuck without the Secret. An Ingress may have to serve the challenge for its own certificate.
      for (const use of uses) wait(use, product.producer, use.byPod ? product.gate : 'exists', use.optional);
      continue;
    }

    const { producers, readers } = jobsFor(target, uses, jobsByWord.get(name) ?? []);
    for (const producer of producers) {
      append(createdNames, producer, name);
      for (const use of uses) wait(use, producer, 'ready', use.optional);
      for (const reader of readers) edges.push(edgeOf('producer', reader, producer, reason));
    }
    if (producers.length > 0) continue;

    const creator = creators.get(target);
    for (const use of uses.filter(({ optional }) => !optional)) {
      if (creator && use.byPod) wait(use, creator, 'ready', true, `may make ${kind}/${name}`);
      looseReferences.push({
        dependent: use.referrer.id,
        target,
        reason: use.reason,
        get source(): Source {
          return use.locate?.() ?? use.referrer.source;
        },
      });
    }
  }

  const podOwners = new Set(workloads.map(({ resource }) => resource));
  const writes = jobs.flatMap((job) =>
    writtenBy(context, job, createdNames.get(job.resource) ?? []).map((object) => ({ job: job.resource, object })),
  );
  for (const { job, object } of writes) {
    const locate = locator(job, job.manifest.spec, 'template', 'spec', 'containers', 0, 'args');
    const edge = edgeOf('producer', job, object, 'named in its args, and it may update it', 'exists', locate);
    edges.push({ ...edge, tentative: podOwners.has(object) });
  }
  return { edges, looseReferences, reruns: writes.map(({ job, object }) => ({ job: job.id, object: object.id })) };
}

function mayCreate(grants: readonly Grant[], target: string): boolean {
  const { group, kind, namespace } = parseId(target);
  const access = { verbs: ['create'], group, resource: `${kind.toLowerCase()}s`, namespace };
  return group === '' && (kind === 'Secret' || kind === 'ConfigMap') && grants.some((grant) => allows(grant, access));
}

/** Jobs often share one role, so of several that name an object, those with a word such as `create` produce it. */
function jobsFor(
  target: string,
  uses: readonly Reference[],
  candidates: readonly PrivilegedJob[],
): { producers: Resource[]; readers: Resource[] } {
  const blocked = new Set(uses.filter(({ optional }) => !optional).map(({ referrer }) => referrer));
  const permitted = candidates.filter(({ resource, grants }) => !blocked.has(resource) && mayCreate(grants, target));
  const declared = permitted.filter(({ resource, words }) =>
    [...words, ...resource.ref.name.split('-')].some((word) => CREATE_WORD.test(word)),
  );
  const producers = [...new Set((declared.length > 0 ? declared : permitted).map(({ resource }) => resource))];
  return { producers, readers: permitted.map(({ resource }) => resource).filter((job) => !producers.includes(job)) };
}

/** The server whose role names a Secret and may create it, as Argo CD's Redis does with its password. By Secret. */
function secretCreators({ workloads, rightsOf }: Context): Map<string, Resource | undefined> {
  const creators = new Map<string, Resource | undefined>();
  const servers = workloads.filter(({ role }) => role === 'server');
  for (const [{ grants }, [first, another]] of groupBy(servers, (server) => rightsOf(server))) {
    const named = grants.filter(({ resources }) => resources.includes('secrets'));
    const secrets = named.flatMap(({ namespace, names }) => names.map((name) => `Secret/${namespace}/${name}`));
    for (const target of new Set(secrets.filter((secret) => mayCreate(grants, secret)))) {
      creators.set(target, another || creators.has(target) ? undefined : first?.resource);
    }
  }
  return creators;
}
