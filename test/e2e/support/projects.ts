import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { parseRun } from './events.js';
import { type Cluster, folder } from './harness.js';
import { blockYaml } from './objects.js';
import { actions, newStack, succeeded, writesSince } from './stack.js';

/** Runs kplan in a project's folder. */
export function projectIn(cluster: Cluster, cwd: string, flags: string[] = [], env = {}) {
  const kplan = (...args) => cluster.kplan([...args, ...flags], { cwd, env });
  const attempt = async (command, ...rest) =>
    parseRun(await kplan(command, '--yes', '--timeout', '120s', '-o', 'json', ...rest));
  const plan = async (...rest) => JSON.parse(succeeded(await kplan('plan', '-o', 'json', ...rest)).stdout);
  return {
    cwd,
    kplan,
    attempt,
    plan,
    pending: async (...rest) => actions(await plan(...rest)),
    apply: async (...rest) => succeeded(await attempt('apply', ...rest)),
    destroy: async (...rest) => succeeded(await attempt('destroy', ...rest)),
  };
}

/** A project whose objects and records are in a new namespace of the shared cluster. */
export async function newProject(word: string, files = {}, env = {}) {
  const { cluster, ns, get, list } = await newStack(word);
  const project = projectIn(cluster, folder(files), ['-n', ns], env);
  const put = (name, text) => writeFileSync(join(project.cwd, name), text);
  return {
    ...project,
    cluster,
    ns,
    get,
    list,
    put,
    /** Writes kplan.yaml. A stack is a list of objects, or its settings with those under `objects`. */
    define(stacks, top = {}) {
      const settings = Object.entries(stacks).map(([name, stack]) => {
        const { objects, ...rest } = Array.isArray(stack) ? { objects: stack } : (stack as { objects?: object[] });
        if (objects) put(`${name}.yaml`, blockYaml(objects));
        return [name, { sources: [`${name}.yaml`], ...rest }];
      });
      put('kplan.yaml', stringify({ version: 1, ...top, stacks: Object.fromEntries(settings) }));
    },
    /** Gives a function that lists kplan's writes in the namespace from now on, records and locks aside. */
    watchWrites() {
      const mark = cluster.auditMark();
      return () =>
        writesSince(cluster, mark)
          .filter(({ namespace, name }) => namespace === ns && !name?.startsWith('kplan.'))
          .map(({ verb, resource, name }) => `${verb} ${resource}/${name}`);
    },
  };
}
