import { randomBytes } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { type Cluster, folder, sharedCluster } from './harness.js';

const WRITES = ['create', 'update', 'patch', 'delete', 'deletecollection'];

/** What kplan has changed since `mark`, as the audit log has it. Asking what one may do changes nothing. */
export function writesSince(cluster: Cluster, mark: number) {
  return cluster
    .auditSince(mark)
    .filter(({ userAgent, verb, dryRun }) => userAgent.startsWith('kplan') && WRITES.includes(verb) && !dryRun)
    .filter(({ resource }) => !resource?.startsWith('selfsubject'));
}

/** YAML for a text, an object, or a list of either. */
export function yaml(input) {
  return [input]
    .flat()
    .map((one) => (typeof one === 'string' ? one : JSON.stringify(one)))
    .join('\n---\n');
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

/** A stack named `test` in a new namespace of the shared cluster. Its input is one file, which each call rewrites. */
export async function newStack(word: string) {
  const cluster = sharedCluster();
  const ns = await cluster.namespace(`${word}-${randomBytes(3).toString('hex')}`);
  const cwd = folder();
  const kplan = (args, options = {}) => cluster.kplan([...args, '-n', ns], { cwd, ...options });
  const kubectl = (args, input?) => cluster.kubectl(['-n', ns, ...args], { cwd, input: input && yaml(input) });
  const write = (input) => writeFileSync(join(cwd, 'in.yaml'), yaml(input));
  const named = (flags) => (flags.includes('--stack') ? flags : ['--stack', 'test', ...flags]);
  const run = (command, input, ...flags) => {
    write(input);
    return kplan([command, 'in.yaml', ...named(flags)]);
  };
  const plan = async (input, ...flags) =>
    JSON.parse(succeeded(await run('plan', input, '-o', 'json', ...flags)).stdout);
  const tryApply = (input, ...flags) => run('apply', input, '--yes', '--timeout', '60s', ...flags);
  const get = (kind, name, namespace = ns) => cluster.get(kind, name, namespace);
  return {
    cluster,
    ns,
    cwd,
    kplan,
    kubectl,
    write,
    run,
    plan,
    tryApply,
    get,
    apply: async (input, ...flags) => succeeded(await tryApply(input, ...flags)),
    destroy: (...flags) => kplan(['destroy', '--yes', ...named(flags)]),
    settled: async (input, ...flags) => expect(actions(await plan(input, ...flags))).toEqual({}),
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
  };
}
