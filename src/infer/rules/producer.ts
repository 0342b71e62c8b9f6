import { append, groupBy } from '../../base/collections.js';
import { textAt } from '../../base/json.js';
import type { LooseReference } from '../../model/dependency.js';
import type { Source } from '../../model/diagnostic.js';
import { parseId } from '../../model/id.js';
import type { Resource } from '../../model/resource.js';
import type { Context, Findings } from '../context.js';
import { type Link, link } from '../edge.js';
import { placeOf } from '../locate.js';
import type { Reference } from '../references/reference.js';
import { type Task, tasksOf, writtenBy } from '../workloads/jobs.js';
import { type Access, allows } from '../workloads/rbac.js';

/** What every cluster, or every namespace, has of its own accord. */
const GIVEN = [
  /^ServiceAccount\/[^/]+\/default$/,
  /^ConfigMap\/[^/]+\/kube-root-ca\.crt$/,
  /^PriorityClass\.[^/]+\/system-/,
  /^ClusterRole\.[^/]+\/(cluster-admin|admin|edit|view|system:.*)$/,
  /^Role\.[^/]+\/kube-system\/extension-apiserver-authentication-reader$/,
];
const MAKING = /^(create|generate|gen|apply|init|bootstrap)$/;

/** Looks for whatever makes each object that is referred to and is not in the input. The rest are loose. */
export function producerRule(context: Context): Findings {
  const { catalog, references, products, workloads } = context;
  const tasks = tasksOf(context);
  const tasksByWord = new Map<string, Task[]>();
  for (const task of tasks) for (const word of task.words) append(tasksByWord, word, task);
  const keepers = keepersOf(context);
  const staticClasses = new Set(
    catalog
      .ofKind('PersistentVolume')
      .map(({ manifest }) => `StorageClass.storage.k8s.io/${textAt(manifest, 'spec', 'storageClassName')}`),
  );

  const links: Link[] = [];
  const made = new Map<Resource, string[]>();
  const looseReferences: LooseReference[] = [];
  const missing = references.filter(
    ({ target }) =>
      !catalog.byId.has(target) && !GIVEN.some((given) => given.test(target)) && !staticClasses.has(target),
  );
  for (const [target, uses] of groupBy(missing, (reference) => reference.target)) {
    const { kind, name } = parseId(target);
    const reason = `makes ${kind}/${name}`;
    const product = products.get(target);
    if (product) {
      // Only a pod is stuck without the Secret. An Ingress may have to serve the challenge for its own certificate.
      for (const { holder, byPod, optional, locate } of uses) {
        links.push({
          ...link('producer', holder, product.producer, reason, byPod ? product.gate : 'exists', locate),
          tentative: optional,
        });
      }
      continue;
    }

    const { makers, readers } = tasksFor(target, uses, tasksByWord.get(name) ?? []);
    for (const maker of makers) {
      append(made, maker, name);
      for (const { holder, optional, locate } of uses)
        links.push({ ...link('producer', holder, maker, reason, 'ready', locate), tentative: optional });
      for (const reader of readers) links.push(link('producer', reader, maker, reason));
    }
    if (makers.length > 0) continue;

    const keeper = keepers.get(target);
    for (const { holder, reason: field, optional, byPod, locate } of uses) {
      if (optional) continue;
      if (keeper && byPod)
        links.push({
          ...link('producer', holder, keeper, `may make ${kind}/${name}`, 'ready', locate),
          tentative: true,
        });
      looseReferences.push({
        dependent: holder.id,
        target,
        reason: field,
        get source(): Source {
          return locate?.() ?? holder.source;
        },
      });
    }
  }

  const podMakers = new Set(workloads.map(({ resource }) => resource));
  const writes = tasks.flatMap((task) =>
    writtenBy(context, task, made.get(task.resource) ?? []).map((object) => ({ job: task.resource, object })),
  );
  for (const { job, object } of writes) {
    links.push({
      ...link(
        'producer',
        job,
        object,
        'named in its args, and it may update it',
        'exists',
        placeOf(job, job.manifest.spec, 'template', 'spec', 'containers', 0, 'args'),
      ),
      tentative: podMakers.has(object),
    });
  }
  return { links, looseReferences, reruns: writes.map(({ job, object }) => ({ job: job.id, object: object.id })) };
}

function creationOf(target: string): Access | undefined {
  const { group, kind, namespace } = parseId(target);
  if (group !== '' || (kind !== 'Secret' && kind !== 'ConfigMap')) return undefined;
  return { verbs: ['create'], group, resource: `${kind.toLowerCase()}s`, namespace };
}

/** Jobs often share one role, so of several that name an object, those that speak of creating are its makers. */
function tasksFor(
  target: string,
  uses: readonly Reference[],
  naming: readonly Task[],
): { makers: Resource[]; readers: Resource[] } {
  const access = creationOf(target);
  const stuck = new Set(uses.filter(({ optional }) => !optional).map(({ holder }) => holder));
  const able = naming.filter(
    ({ resource, grants }) => access && !stuck.has(resource) && grants.some((grant) => allows(grant, access)),
  );
  const declared = able.filter(({ resource, words }) =>
    [...words, ...resource.ref.name.split('-')].some((word) => MAKING.test(word)),
  );
  const makers = new Set((declared.length > 0 ? declared : able).map(({ resource }) => resource));
  return { makers: [...makers], readers: able.map(({ resource }) => resource).filter((one) => !makers.has(one)) };
}

/** The server whose role singles out a Secret and may create it, as Argo CD's Redis does with its password. */
function keepersOf({ workloads, rightsOf }: Context): Map<string, Resource | undefined> {
  const keepers = new Map<string, Resource | undefined>();
  const servers = workloads.filter(({ role }) => role === 'server');
  for (const [{ grants }, [first, another]] of groupBy(servers, (server) => rightsOf(server))) {
    const named = grants.filter(({ resources }) => resources.includes('secrets'));
    for (const target of new Set(
      named.flatMap(({ namespace, names }) => names.map((name) => `Secret/${namespace}/${name}`)),
    )) {
      const access = creationOf(target);
      if (!access || !grants.some((grant) => allows(grant, access))) continue;
      keepers.set(target, another || keepers.has(target) ? undefined : first?.resource);
    }
  }
  return keepers;
}
