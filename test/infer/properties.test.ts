import fc from 'fast-check';
import { expect, test } from 'vitest';
import { findCycles } from '../../graph/cycles.js';
import { withValue } from '../../src/base/json.js';
import { inferGraph } from '../../src/infer/index.js';
import { kettleCrd, load, mounts, object, rights, server, workload, yamlOf } from './support.js';

const SIZE = 6;
const index = fc.nat(SIZE - 1);
const RULES = ['get core pods', '* a.test *', '* * *', 'create core secrets'];

/** An application that may call, operate, admit and make Secrets for any other, in any wave. */
const application = fc.record({
  calls: fc.array(index, { maxLength: 2 }),
  secret: index,
  rule: fc.constantFrom(...RULES),
  admits: fc.constantFrom('none', 'pods', 'kettles', '*'),
  annotations: fc.constantFrom(
    {},
    {},
    {},
    { 'argocd.argoproj.io/sync-wave': '-1' },
    { 'helm.sh/hook': 'post-install' },
    { 'helm.sh/hook': 'pre-delete' },
    { 'kplan.dev/provides': 'network' },
  ),
});

const inputs = fc.array(application, { minLength: SIZE, maxLength: SIZE }).map((applications) =>
  yamlOf([
    object('Namespace/shop'),
    kettleCrd(),
    applications.map(({ calls, secret, rule, admits, annotations }, own) => {
      const name = `app-${own}`;
      const env = Object.fromEntries(calls.map((other) => [`A${other}_HOST`, `app-${other}`]));
      const rules = [{ operations: ['*'], apiGroups: ['*'], resources: [admits] }];
      return [
        ...server(name, { env, annotations, ...mounts(`key-${secret}`) }),
        ...rights(name, rule),
        workload(`Job/${name}`, { env, args: ['create', `key-${own}`] }),
        object(`Kettle/${name}`, { spec: { kettleRef: { name: `app-${secret}` }, secretName: `key-${secret}` } }),
        object(`ValidatingWebhookConfiguration/${name}`, {
          webhooks: [{ name, rules, clientConfig: { service: { name, namespace: 'shop' } } }],
        }),
      ];
    }),
  ]),
);

const check = (property, numRuns = 60) => fc.assert(property, { seed: 11, numRuns });

test('guesses never cause a cycle, and every level is above those of its prerequisites', () => {
  check(
    fc.property(inputs, (text) => {
      const { nodes, edges, teardown, diagnostics } = inferGraph(load(text));
      expect([diagnostics, findCycles(edges), findCycles(teardown)]).toEqual([[], [], []]);
      expect(new Set(edges.map((edge) => `${edge.dependent} ${edge.prerequisite}`)).size).toBe(edges.length);
      const byId = new Map(nodes.map((node) => [node.id, node]));
      const misplaced = edges.filter(({ dependent, prerequisite }) => {
        const { level, type } = byId.get(dependent);
        return level < byId.get(prerequisite).level + (type === 'barrier' ? 0 : 1);
      });
      expect(misplaced).toEqual([]);
    }),
  );
});

const withPlaces = (graph) => JSON.parse(JSON.stringify(graph, (key, value) => (key === 'locate' ? value?.() : value)));

test('the order of the input makes no difference', () => {
  const shuffled = inputs.chain((text) => {
    const resources = load(text);
    return fc.tuple(fc.constant(resources), fc.shuffledSubarray(resources, { minLength: resources.length }));
  });
  check(
    fc.property(shuffled, ([resources, others]) => {
      expect(withPlaces(inferGraph(others))).toEqual(withPlaces(inferGraph(resources)));
    }),
    30,
  );
});

test('no value in any field throws', () => {
  const paths = (value, path = []) =>
    value && typeof value === 'object'
      ? Object.entries(value).flatMap(([key, child]) => {
          const next = [...path, Array.isArray(value) ? Number(key) : key];
          return [next, ...paths(child, next)];
        })
      : [];
  const resources = load(fc.sample(inputs, { seed: 3, numRuns: 1 })[0]);
  const junk = fc.oneof(fc.jsonValue({ maxDepth: 2 }), fc.constantFrom('__proto__', 'constructor', [null], 2n ** 60n));
  check(
    fc.property(fc.infiniteStream(fc.tuple(fc.nat(), junk)), (damage) => {
      const damaged = resources.map((resource) => {
        const [[place, value], all] = [damage.next().value, paths(resource.manifest)];
        return { ...resource, manifest: withValue(resource.manifest, all[place % all.length], value) };
      });
      expect(inferGraph(damaged).nodes.filter(({ type }) => type === 'resource')).toHaveLength(resources.length);
    }),
    200,
  );
});

test('a long chain of calls gives one level for each', () => {
  const chain = Array.from({ length: 3000 }, (_, own) =>
    server(`app-${own}`, { env: { NEXT_HOST: `app-${own + 1}` } }),
  );
  const { nodes, edges } = inferGraph(load(JSON.stringify({ apiVersion: 'v1', kind: 'List', items: chain.flat() })));
  expect([nodes.at(-1).level, edges.length]).toEqual([3000, 2 * 2999]);
});
