import { append, groupBy } from '../../base/collections.js';
import { textAt } from '../../base/json.js';
import type { LooseReference } from '../../model/dependency.js';
import type { Source } from '../../model/diagnostic.js';
import { parseId } from '../../model/id.js';
import type { Resource } from '../../model/resource.js';
import type { Context, RuleResult } from '../context.js';
import { edgeOf, type ProposedEdge } from '../edge.js';
import { locator } from '../locate.js';
import type { Reference } from '../references/reference.js';
import { type PrivilegedJob, privilegedJobs, writtenBy } from '../workloads/jobs.js';
import { type AccessRequest, allows } from '../workloads/rbac.js';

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
  const staticClasses = new Set(
    catalog
      .ofKind('PersistentVolume')
      .map(({ manifest }) => `StorageClass.storage.k8s.io/${textAt(manifest, 'spec', 'storageClassName')}`),
  );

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
    const product = products.get(target);
    if (product) {
      // Only a pod is stuck without the Secret. An Ingress may have to serve the challenge for its own certificate.
      for (const { referrer, byPod, optional, locate } of uses) {
        edges.push({
          ...edgeOf('producer', referrer, product.producer, reason, byPod ? product.gate : 'exists', locate),
          tentative: optional,
        });
      }
      continue;
    }

    const { producers, readers } = jobsFor(target, uses, jobsByWord.get(name) ?? []);
    for (const producer of producers) {
      append(createdNames, producer, name);
      for (const { referrer, optional, locate } of uses)
        edges.push({ ...edgeOf('producer', referrer, producer, reason, 'ready', locate), tentative: optional });
      for (const reader of readers) edges.push(edgeOf('producer', reader, producer, reason));
    }
    if (producers.length > 0) continue;

    const creator = creators.get(target);
    for (const { referrer, reason: field, optional, byPod, locate } of uses) {
      if (optional) continue;
      if (creator && byPod)
        edges.push({
          ...edgeOf('producer', referrer, creator, `may make ${kind}/${name}`, 'ready', locate),
          tentative: true,
        });
      looseReferences.push({
        dependent: referrer.id,
        target,
        reason: field,
        get source(): Source {
          return locate?.() ?? referrer.source;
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

function creationOf(target: string): AccessRequest | undefined {
  const { group, kind, namespace } = parseId(target);
  if (group !== '' || (kind !== 'Secret' && kind !== 'ConfigMap')) return undefined;
  return { verbs: ['create'], group, resource: `${kind.toLowerCase()}s`, namespace };
}

/** Jobs often share one role, so of several that name an object, those with a word such as `create` produce it. */
function jobsFor(
  target: string,
  uses: readonly Reference[],
  candidates: readonly PrivilegedJob[],
): { producers: Resource[]; readers: Resource[] } {
  const access = creationOf(target);
  const blocked = new Set(uses.filter(({ optional }) => !optional).map(({ referrer }) => referrer));
  const permitted = candidates.filter(
    ({ resource, grants }) => access && !blocked.has(resource) && grants.some((grant) => allows(grant, access)),
  );
  const declared = permitted.filter(({ resource, words }) =>
    [...words, ...resource.ref.name.split('-')].some((word) => CREATE_WORD.test(word)),
  );
  const producers = new Set((declared.length > 0 ? declared : permitted).map(({ resource }) => resource));
  return {
    producers: [...producers],
    readers: permitted.map(({ resource }) => resource).filter((job) => !producers.has(job)),
  };
}

/** The server whose role names a Secret and may create it, as Argo CD's Redis does with its password. By Secret. */
function secretCreators({ workloads, rightsOf }: Context): Map<string, Resource | undefined> {
  const creators = new Map<string, Resource | undefined>();
  const servers = workloads.filter(({ role }) => role === 'server');
  for (const [{ grants }, [first, another]] of groupBy(servers, (server) => rightsOf(server))) {
    const named = grants.filter(({ resources }) => resources.includes('secrets'));
    for (const target of new Set(
      named.flatMap(({ namespace, names }) => names.map((name) => `Secret/${namespace}/${name}`)),
    )) {
      const access = creationOf(target);
      if (!access || !grants.some((grant) => allows(grant, access))) continue;
      creators.set(target, another || creators.has(target) ? undefined : first?.resource);
    }
  }
  return creators;
}
