import { randomBytes } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { parseRun, short } from './events.js';
import { type Cluster, type CommandOptions, folder, sharedCluster } from './harness.js';
import { yaml } from './objects.js';

const WRITES = ['create', 'update', 'patch', 'delete', 'deletecollection'];

/** What kplan has changed since `mark`, as the audit log has it. Asking what one may do changes nothing. */
export function writesSince(cluster: Cluster, mark: number) {
  return cluster
    .auditSince(mark)
    .filter(({ userAgent, verb, dryRun }) => userAgent.startsWith('kplan') && WRITES.includes(verb) && !dryRun)
    .filter(({ resource }) => !resource?.startsWith('selfsubject'));
}

/** The action of each step of a JSON plan that changes something, by id without the namespace. */
export function actions(plan) {
  return Object.fromEntries(
    plan.steps
      .filter(({ action }) => action !== 'keep')
      .map(({ resource, action }) => [resource.replace(/\/.*\//, '/'), action]),
  );
}

export function changes(plan) {
  return plan.steps.flatMap((step) => step.changes);
}

export const restartsOf = (pods) =>
  pods.flatMap(({ status }) => status.containerStatuses ?? []).reduce((sum, { restartCount }) => sum + restartCount, 0);

export function succeeded(result) {
  expect(result.code, result.all).toBe(0);
  return result;
}

/** Checks for exit code 1 and a message for people, and gives that message. */
export function refused(result) {
  expect(result.code, result.all).toBe(1);
  expect(result.all).not.toMatch(/hit a bug|^\s+at .*:\d+:\d+/m);
  return result.stderr;
}

/** A name for a namespace that no other test has. */
export const unique = (word: string) => `${word}-${randomBytes(3).toString('hex')}`;

/** `user` and `env` are for kplan alone: kubectl stays the admin. */
export interface StackOptions extends Pick<CommandOptions, 'user' | 'env'> {
  readonly cluster?: Cluster;
  readonly name?: string;
  /** The `--timeout` of each apply and destroy that gives none. */
  readonly timeout?: string;
}

/** A stack named `test` in a new namespace, by default of the shared cluster. */
export async function newStack(word: string, { cluster = sharedCluster(), ...options }: StackOptions = {}) {
  return stackIn(await cluster.namespace(unique(word)), { cluster, name: 'test', ...options });
}

/**
 * A stack named after its namespace, which need not exist yet.
 * An input is `{ path }`, or whatever `yaml` takes, which each call writes anew to `in.yaml`.
 */
export function stackIn(ns: string, options: StackOptions = {}) {
  const { cluster = sharedCluster(), name: stack = ns, timeout = '60s', ...caller } = options;
  const cwd = folder();
  const born = cluster.auditMark();
  const launch = (args, more = {}) => cluster.start([...args, '-n', ns], { cwd, ...caller, ...more });
  // An older kubectl takes input that begins with a brace for JSON throughout.
  const kubectl = (args, input?) =>
    cluster.kubectl(['-n', ns, ...args], { cwd, input: input && `---\n${yaml(input)}` });
  const write = (input) => writeFileSync(join(cwd, 'in.yaml'), yaml(input));
  const paths = (input) => {
    if (input === undefined) return [];
    if (input.path) return [input.path];
    write(input);
    return ['in.yaml'];
  };
  const start = (command, input?, ...flags) =>
    launch([
      command,
      ...paths(input),
      ...(flags.includes('--stack') ? [] : ['--stack', stack]),
      ...(command === 'plan' ? [] : ['--yes', '--timeout', timeout]),
      ...flags,
    ]);
  const run = (command, input?, ...flags) => start(command, input, ...flags).done;
  const attempt = async (command, input?, ...flags) => parseRun(await run(command, input, ...flags, '-o', 'json'));
  const plan = async (input, ...flags) =>
    JSON.parse(succeeded(await run('plan', input, '-o', 'json', ...flags)).stdout);
  const tryApply = (input, ...flags) => run('apply', input, ...flags);
  const tryDestroy = (...flags) => run('destroy', undefined, ...flags);
  const get = (kind, name, namespace = ns) => cluster.get(kind, name, namespace);
  const list = async (kinds) => JSON.parse(await kubectl(['get', kinds, '-o', 'json'])).items;
  return {
    cluster,
    ns,
    cwd,
    kplan: (args, more = {}) => launch(args, more).done,
    kubectl,
    write,
    start,
    run,
    tryApply,
    tryDestroy,
    apply: async (input, ...flags) => succeeded(await tryApply(input, ...flags)),
    destroy: async (...flags) => succeeded(await tryDestroy(...flags)),
    /** Like `run`, with its JSON events read. */
    attempt,
    /** An `attempt` that must succeed. */
    succeed: async (command, input?, ...flags) => succeeded(await attempt(command, input, ...flags)),
    plan,
    /** What a plan would change, as `create Job/seed`, in its order. */
    planned: async (input) =>
      (await plan(input)).steps.flatMap(({ action, resource }) =>
        action === 'keep' ? [] : `${action} ${short(resource)}`,
      ),
    settled: async (input, ...flags) => expect(actions(await plan(input, ...flags))).toEqual({}),
    get,
    list,
    names: async (kinds) => (await list(kinds)).map(({ metadata }) => metadata.name),
    uid: async (kind, name, namespace = ns) => (await get(kind, name, namespace))?.metadata.uid,
    /** Whether the object exists and is not being deleted. */
    async stands(kind, name, namespace = ns) {
      const live = await get(kind, name, namespace);
      return live !== undefined && !live.metadata.deletionTimestamp;
    },
    podUids: async () => (await kubectl(['get', 'pods', '-o', 'jsonpath={.items[*].metadata.uid}'])).split(' ').sort(),
    /** A file under `fixtures`, with this stack's namespace in its cluster-wide names. */
    fixture: (name) =>
      readFileSync(join(import.meta.dirname, '../fixtures', `${name}.yaml`), 'utf8').replaceAll('NAMESPACE', ns),
    /** Gives a function that lists kplan's writes from now on to whatever has this stack's namespace in its path. */
    watchWrites() {
      const mark = cluster.auditMark();
      return () => writesSince(cluster, mark).filter(({ uri, name }) => `${uri} ${name}`.includes(ns));
    },
    /** Anyone's accepted writes in the namespace, by arrival, as `patch jobs/seed`; records and locks aside. */
    accepted: () =>
      cluster
        .auditSince(born)
        .filter(({ namespace, name }) => namespace === ns && !name?.startsWith('kplan.'))
        .filter(
          ({ verb, dryRun, code }) => ['create', 'patch', 'update', 'delete'].includes(verb) && !dryRun && code < 300,
        )
        .sort((a, b) => a.at - b.at)
        .map(({ verb, resource, name }) => `${verb} ${resource}/${name}`),
  };
}
