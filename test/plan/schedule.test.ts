import fc from 'fast-check';
import { expect, test } from 'vitest';
import { linkStacks, schedule } from '../../src/plan/order/schedule.js';

const decision = (resource, action, live = {}) =>
  ({ resource, action, phase: action === 'delete' ? 'delete' : 'apply', changes: [], notes: [], live }) as never;

function order(decisions, { edges = [] as object[], teardown = [] as unknown[], unhealthy = [] as string[] } = {}) {
  const planning = {
    graph: { nodes: [], edges },
    byId: new Map(),
    key: { name: 'shop', namespace: 'home' },
    settings: {},
  };
  const draft = { decisions, nextRecord: { edges: teardown }, unhealthy: new Set(unhealthy), planning };
  const [{ steps }] = schedule(linkStacks([draft as never]));
  return { steps, level: Object.fromEntries(steps.map(({ resource, level }) => [resource, level])) };
}

const edge = (dependent, prerequisite, strength = 'required') => ({
  dependent,
  prerequisite,
  strength,
  rule: 'reference',
  gate: 'ready',
});

test('writes go forwards, then deletes backwards, whatever the order of the decisions', () => {
  const id = (index) => `ConfigMap/a/${index}`;
  const pairs = fc.array(fc.tuple(fc.nat(9), fc.nat(9)).filter(([a, b]) => a > b));
  fc.assert(
    fc.property(pairs, fc.array(fc.boolean(), { minLength: 10, maxLength: 10 }), (links, goes) => {
      const decisions = goes.map((gone, index) => decision(id(index), gone ? 'delete' : 'update'));
      const facts = {
        edges: links.filter(([a, b]) => !goes[a] && !goes[b]).map(([a, b]) => edge(id(a), id(b))),
        teardown: links.map(([a, b]) => [id(a), id(b), 'reference']),
      };
      const { steps, level } = order(decisions, facts);
      for (const [a, b] of links.filter(([a, b]) => goes[a] === goes[b])) {
        expect(Math.sign(Number(level[id(a)]) - Number(level[id(b)]))).toBe(goes[a] ? -1 : 1);
      }
      expect(steps.map(({ action }) => action).join()).not.toContain('delete,update');
      expect(order(decisions.toReversed(), facts).level).toEqual(level);
    }),
    { seed: 1 },
  );
});

test("containers go after their contents, even against recorded edges, and the record's Namespace last", () => {
  const crd = {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    spec: { group: 'a.test', names: { kind: 'Kettle' } },
  };
  const [kettle, definition] = [
    'Kettle.a.test/yard/blue',
    'CustomResourceDefinition.apiextensions.k8s.io/kettles.a.test',
  ];
  const decisions = [
    ...['Namespace/home', 'Namespace/yard', kettle].map((id) => decision(id, 'delete')),
    decision(definition, 'delete', crd),
  ];
  expect(order(decisions, { teardown: [['Namespace/yard', kettle, 'service']] }).level).toEqual({
    [kettle]: 1,
    [definition]: 2,
    'Namespace/yard': 2,
    'Namespace/home': 3,
  });
});

test('what was already unhealthy holds back only those that declared it', () => {
  const decisions = [
    decision('Pod/a/db', 'keep'),
    decision('Pod/a/guessed', 'update'),
    decision('Pod/a/told', 'update'),
  ];
  const edges = [edge('Pod/a/guessed', 'Pod/a/db', 'preferred'), edge('Pod/a/told', 'Pod/a/db')];
  const { steps } = order(decisions, { edges, unhealthy: ['Pod/a/db'] });
  expect(steps.map(({ after }) => after[0]?.gate)).toEqual([undefined, 'exists', 'ready']);
});
