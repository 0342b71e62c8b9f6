import { readFileSync } from 'node:fs';
import { parseAllDocuments, stringify } from 'yaml';
import { type Cluster, type CommandOptions, folder } from './harness.js';

const API_VERSIONS = { Deployment: 'apps/v1', Job: 'batch/v1' };

/** `id` is `Kind/name`. A name that ends in a dash is a `generateName`. */
export function object(id, body = {}, annotations = undefined) {
  const [kind, name] = id.split('/');
  const metadata = { [name.endsWith('-') ? 'generateName' : 'name']: name, annotations };
  return { apiVersion: API_VERSIONS[kind] ?? 'v1', kind, metadata, ...body };
}

export const configMap = (name, data = {}, annotations = undefined) =>
  object(`ConfigMap/${name}`, { data }, annotations);

/** `script` has the simulated node's annotations, without their prefix. */
function template(name, { script = {}, env = {}, image = 'sandbox/app:1', container, pod }) {
  const annotations = Object.fromEntries(
    Object.entries(script).map(([key, value]) => [`sandbox.kplan.dev/${key}`, `${value}`]),
  );
  const variables = Object.entries(env).map(([name, value]) =>
    typeof value === 'string' ? { name, value } : { name, valueFrom: value },
  );
  return {
    metadata: { labels: { app: name.replace(/-$/, '') }, annotations },
    spec: { containers: [{ name: 'main', image, env: variables, ...container }], ...pod },
  };
}

export function deployment(name, { annotations, ...options } = {}) {
  const spec = { selector: { matchLabels: { app: name } }, template: template(name, options) };
  return object(`Deployment/${name}`, { spec }, annotations);
}

export function job(name, { annotations, spec, pod, ...options } = {}) {
  const pods = template(name, { ...options, pod: { restartPolicy: 'Never', ...pod } });
  return object(`Job/${name}`, { spec: { backoffLimit: 0, template: pods, ...spec } }, annotations);
}

export const service = (name, spec = {}) =>
  object(`Service/${name}`, { spec: { selector: { app: name }, ports: [{ port: 80 }], ...spec } });

export const server = (name, options = {}) => [service(name), deployment(name, options)];

export const yamlOf = (objects) =>
  objects
    .flat()
    .map((one) => stringify(one, { version: '1.1', aliasDuplicateObjects: false }))
    .join('---\n');

/** `Kind/name`, for an id. */
export const short = (id) => id.replace(/^(\w+)[^/]*\/(?:.*\/)?/, '$1/');

/** A finished run with `-o json`. `story` has `started Job/seed` and the like, in order. */
export function parseRun(result) {
  const events = result.stdout
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line));
  const of = (type, name = undefined) =>
    events.filter((event) => event.type === `step.${type}` && (!name || short(event.resource) === name));
  return {
    ...result,
    events,
    of,
    story: events.flatMap(({ type, resource }) => (resource ? `${type.slice(5)} ${short(resource)}` : [])),
    ran: of('started').flatMap(({ action, resource }) => (action === 'keep' ? [] : short(resource))),
  };
}

/** Throws unless each of `expected` is in `actual`, after the one before it. */
export function inOrder(actual, ...expected) {
  let from = 0;
  for (const one of expected) {
    from = actual.indexOf(one, from) + 1;
    if (from === 0)
      throw new Error(`expected in order: ${expected.join(', ')}\nno ${one} in its place in:\n${actual.join('\n')}`);
  }
}

/** A stack called after its namespace. An input is a path or a list of objects. */
export function stackIn(cluster: Cluster, namespace: string, options: CommandOptions = {}) {
  const paths = (input) => (typeof input === 'string' ? [input] : input ? [folder({ 'in.yaml': yamlOf(input) })] : []);
  const args = (command, input, flags) => [
    command,
    ...paths(input),
    ...['-n', namespace, '--stack', namespace],
    ...(command === 'plan' ? [] : ['--yes', '--timeout', '90s']),
    ...flags,
  ];
  const text = (command, input, ...flags) => cluster.kplan(args(command, input, flags), options);
  const attempt = async (command, input, ...flags) => parseRun(await text(command, input, ...flags, '-o', 'json'));
  const succeeding = (result) => {
    if (result.code !== 0) throw new Error(`exited with ${result.code}:\n${result.all}`);
    return result;
  };
  const mark = cluster.auditMark();
  return {
    namespace,
    text,
    attempt,
    start: (command, input, ...flags) => cluster.start(args(command, input, flags), options),
    apply: (input, ...flags) => attempt('apply', input, ...flags).then(succeeding),
    destroy: (...flags) => attempt('destroy', undefined, ...flags).then(succeeding),
    async plan(input, ...flags) {
      const { stdout, stderr } = succeeding(await text('plan', input, ...flags, '-o', 'json'));
      const { steps } = JSON.parse(stdout);
      const changes = steps.flatMap(({ action, resource }) =>
        action === 'keep' ? [] : `${action} ${short(resource)}`,
      );
      return { steps, changes, stderr };
    },
    get: (kind, name) => cluster.get(kind, name, namespace),
    list: async (kind) => JSON.parse(await cluster.kubectl(['get', kind, '-n', namespace, '-o', 'json'])).items,
    names: async (kind) =>
      (await cluster.kubectl(['get', kind, '-n', namespace, '-o', 'jsonpath={.items[*].metadata.name}']))
        .split(' ')
        .filter(Boolean),
    kubectl: (...words) => cluster.kubectl([...words, '-n', namespace]),
    /** Makes objects outside kplan. */
    create: (...objects) => cluster.kubectl(['apply', '-n', namespace, '-f', '-'], { input: yamlOf(objects) }),
    /** What the server accepted in the namespace, as `patch jobs/seed`, in the order of arrival. */
    writes: () =>
      cluster
        .auditSince(mark)
        .filter(
          (one) => one.namespace === namespace && !one.dryRun && one.code < 300 && !one.name?.startsWith('kplan.'),
        )
        .filter(({ verb }) => ['create', 'patch', 'update', 'delete'].includes(verb))
        .sort((a, b) => a.at - b.at)
        .map(({ verb, resource, name }) => `${verb} ${resource}/${name}`),
  };
}

/** A stack in a new namespace. */
export async function newStack(cluster: Cluster, name: string, options: CommandOptions = {}) {
  return stackIn(cluster, await cluster.namespace(`${name}-${crypto.randomUUID().slice(0, 5)}`), options);
}

export const restartsOf = (pods) =>
  pods.flatMap(({ status }) => status.containerStatuses ?? []).reduce((sum, { restartCount }) => sum + restartCount, 0);

/** The objects of a file in fixtures/order, with `NAMESPACE` filled in, which also makes cluster-wide names unique. */
export function fixture(name, namespace) {
  const text = readFileSync(new URL(`../fixtures/order/${name}.yaml`, import.meta.url), 'utf8');
  return parseAllDocuments(text.replaceAll('NAMESPACE', namespace)).map((document) => document.toJS());
}
