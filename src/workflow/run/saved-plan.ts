import { randomBytes } from 'node:crypto';
import { readFile, rename, rm, writeFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import pMap from 'p-map';
import { hashOf, type JsonObject, objectAt } from '../../base/json.js';
import { unlessForbidden } from '../../kube/api-error.js';
import { addressOf, namespaceAddress, uidOf } from '../../kube/objects.js';
import { isSecret } from '../../kube/secrets.js';
import type { Cluster } from '../../model/cluster.js';
import { type Detail, failure, KplanError, messageOf } from '../../model/diagnostic.js';
import type { Work } from '../../model/work.js';
import { decodePlan, encodePlan, mapSecretValues, type SavedStack, type SecretValues } from '../../record/plan-file.js';
import type { StackOptions } from '../options.js';
import type { Connect } from '../session.js';
import { checkContext, declare, projectFile } from '../stacks/declare.js';
import { readInputs } from '../stacks/input.js';
import { locate } from '../stacks/open.js';
import type { Proposal } from '../stacks/plan.js';

export async function savePlan(
  file: string,
  proposals: readonly Proposal[],
  options: StackOptions,
  commit: string | undefined,
): Promise<void> {
  const { host, paths, kustomize } = options;
  const stacks = await pMap(proposals, async ({ cluster, context, work }) => ({
    context,
    clusterUid: await clusterUid(cluster),
    work: withoutIdleManifests(work),
  }));
  const text = encodePlan(
    { stacks, input: { paths, kustomize, project: projectFile(options) }, commit },
    host.env.KPLAN_PLAN_KEY,
  );
  // Written beside its place and moved there, since a file that exists would keep its wider mode.
  const path = resolve(host.cwd, file);
  const draft = `${path}.${randomBytes(4).toString('hex')}.tmp`;
  try {
    await writeFile(draft, text, { mode: 0o600, flag: 'wx' });
    await rename(draft, path);
  } catch (error) {
    await rm(draft, { force: true }).catch(() => undefined);
    throw failure('plan-unwritable', `cannot save the plan in ${file}: ${causeOf(error)}`);
  }
}

/** The plans in a file, with the values of their Secrets back in place, each on the cluster that it was made for. */
export async function openSavedPlan(
  file: string,
  options: StackOptions,
  connect: Connect,
): Promise<{ proposals: Proposal[]; commit?: string }> {
  const { host } = options;
  const text = await readFile(resolve(host.cwd, file), 'utf8').catch((error: unknown) => {
    throw failure('plan-unreadable', `cannot read the plan ${file}: ${causeOf(error)}`);
  });
  const { plan, values } = decodePlan(text, file, host.env.KPLAN_PLAN_KEY);
  const names = plan.stacks.map(({ work }) => work.stack.name);
  const asked = [...new Set(options.stacks)].sort();
  if (asked.length > 0 && String(asked) !== String(names.toSorted())) {
    throw failure('wrong-stack', `${file} is a plan for stack ${names.join(', ')}, not for ${asked.join(', ')}`);
  }
  checkContext(plan.stacks, options, file);
  const given = options.paths?.length || options.kustomize?.length || options.project;
  const input = given
    ? options
    : { ...options, ...plan.input, paths: plan.input.paths?.filter((path) => path !== '-') };
  let sources: Promise<JsonObject[]> | undefined;
  const readSources = (): Promise<JsonObject[]> => (sources ??= secretsIn({ ...input, stacks: names }, connect));
  const proposals = await pMap(plan.stacks, async (saved) => {
    const cluster = await connect(saved.context);
    await checkCluster(file, saved, cluster);
    const work = withValues(saved.work, values ?? (await findValues(saved.work, cluster, readSources)));
    return {
      cluster,
      live: new Map(),
      work: { ...work, plan: { ...work.plan, context: cluster.context, server: cluster.server } },
    };
  });
  return { proposals, commit: plan.commit };
}

/** A destroy writes only its hooks, and must not need the values of the Secrets that it deletes. */
function withoutIdleManifests(work: Work): Work {
  if (work.plan.operation === 'apply') return work;
  const hooks = new Set(work.plan.steps.filter(({ action }) => action === 'run').map(({ resource }) => resource));
  return { ...work, manifests: Object.fromEntries(Object.entries(work.manifests).filter(([id]) => hooks.has(id))) };
}

async function clusterUid(cluster: Cluster): Promise<string | undefined> {
  return uidOf(await unlessForbidden(cluster.get(namespaceAddress('kube-system')), undefined));
}

/** One cluster may have several addresses, and one address may get a new cluster, so the UID decides where it can. */
async function checkCluster(
  file: string,
  { clusterUid: planned, work: { plan } }: SavedStack,
  cluster: Cluster,
): Promise<void> {
  const actual = await clusterUid(cluster);
  if (planned && actual ? planned === actual : plan.server === cluster.server) return;
  throw failure('wrong-cluster', `${file} was made for another cluster`, {
    details: [
      { text: `planned on ${plan.context} (${plan.server})` },
      { text: `this is ${cluster.context} (${cluster.server})` },
    ],
    hint: 'choose that cluster with --context, or plan again',
  });
}

/** Whatever else has happened to the sources does not matter: a value counts only if its hash is the one planned. */
async function secretsIn(options: StackOptions, connect: Connect): Promise<JsonObject[]> {
  try {
    const stacks = await pMap((await declare(options, 'apply')).chosen, (config) => locate(config, options, connect));
    const inputs = await readInputs(stacks, options.host);
    return inputs.flatMap(({ resources }) => resources.map(({ manifest }) => manifest).filter(isSecret));
  } catch (error) {
    if (error instanceof KplanError) return [];
    throw error;
  }
}

/** From the sources or, for values that the plan does not change, from the live Secrets. */
async function findValues(
  work: Work,
  cluster: Cluster,
  readSources: () => Promise<JsonObject[]>,
): Promise<SecretValues> {
  const values = new Map<string, string>();
  const learn = (secret: JsonObject | undefined): void => {
    for (const value of Object.values(objectAt(secret, 'data')))
      values.set(hashOf(work.intent.salt, value), String(value));
  };
  const lacking = (): JsonObject[] =>
    Object.values(work.manifests).filter(
      (one) => isSecret(one) && Object.values(objectAt(one, 'data')).some((hash) => !values.has(String(hash))),
    );
  if (lacking().length > 0) for (const secret of await readSources()) learn(secret);
  await pMap(lacking(), async (secret) => learn(await unlessForbidden(cluster.get(addressOf(secret)), undefined)), {
    concurrency: 16,
  });
  return values;
}

function withValues(work: Work, values: SecretValues): Work {
  const missing: Detail[] = [];
  const filled = mapSecretValues(work, (hash, resource, key) => {
    if (!values.has(hash)) missing.push({ resource, text: `key ${key}` });
    return values.get(hash) ?? '';
  });
  if (missing.length === 0) return filled;
  throw failure('secret-changed', 'the sources no longer hold the Secret values that this plan was made with', {
    details: missing.slice(0, 20),
    hint: 'give the same sources and variables with --plan, or plan again; with KPLAN_PLAN_KEY set, a plan carries the values, encrypted',
  });
}

/** Node's message repeats the code and the path. */
function causeOf(error: unknown): string {
  return messageOf(error).replace(/^\w+: |, \w+ '.*$/g, '');
}
