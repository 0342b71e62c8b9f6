import fc from 'fast-check';
import { expect, test } from 'vitest';
import { fullId } from '../support/short-objects.js';
import { clusterOf, planScenario } from './scenario.js';

const KEEP = { annotations: { 'kplan.dev/keep': 'true' } };
const [NAMESPACE, CRD] = ['Namespace/team', 'CustomResourceDefinition/kettles.a.test'];
const OBJECTS = {
  [NAMESPACE]: {},
  [CRD]: {},
  'Kettle/team/k': {},
  'ConfigMap/team/a': {},
  'PersistentVolumeClaim/team/data': {},
  'Secret/key': {},
  'Deployment/web': { container: { envFrom: [{ secretRef: { name: 'key' } }] } },
  'Job/seed': { annotations: { 'kplan.dev/depends-on': 'Namespace/default' } },
  'Job/migrate': { annotations: { 'kplan.dev/hook': 'pre-apply' } },
};
const IDS = Object.keys(OBJECTS);
const CONTENTS = { [NAMESPACE]: IDS.filter((id) => id.includes('/team/')), [CRD]: ['Kettle/team/k'] };

const withFields = (ids, fieldsOf) => Object.fromEntries(ids.map((id) => [id, fieldsOf(id)]));

/** All were applied. Some have since been deleted or marked to keep, and the input now has some, of which some differ. */
const scenarios = fc
  .record({
    wanted: fc.shuffledSubarray(IDS, { minLength: 1 }),
    changed: fc.subarray(IDS),
    deleted: fc.subarray(
      IDS.filter((id) => !CONTENTS[id]),
      { maxLength: 3 },
    ),
    kept: fc.subarray(IDS, { maxLength: 2 }),
  })
  .map(({ wanted, changed, deleted, kept }) => ({
    applied: OBJECTS,
    deleted,
    live: withFields(
      kept.filter((id) => !deleted.includes(id)),
      () => KEEP,
    ),
    input: withFields(wanted, (id) => ({
      ...OBJECTS[id],
      labels: changed.includes(id) ? { release: 'two' } : undefined,
    })),
  }));

const check = (property) => fc.assert(fc.asyncProperty(scenarios, property), { seed: 11, numRuns: 15 });

async function stepsOf(scenario, cluster) {
  const { works, diagnostics } = await planScenario(scenario, cluster);
  expect(diagnostics.filter(({ severity }) => severity === 'error')).toEqual([]);
  return works[0].plan.steps;
}

test('planning an apply or a destroy writes nothing', () =>
  check(async (scenario) => {
    const cluster = await clusterOf(scenario);
    const before = structuredClone(cluster.objects);
    for (const operation of ['apply', 'destroy']) await stepsOf({ ...scenario, settings: { operation } }, cluster);
    expect(cluster.requests.filter(({ verb }) => verb !== 'dry run')).toEqual([]);
    expect(cluster.objects).toEqual(before);
  }));

test('the order of the input changes no step', () =>
  check(async (scenario) => {
    const cluster = await clusterOf(scenario);
    const reversed = { ...scenario, input: Object.fromEntries(Object.entries(scenario.input).reverse()) };
    const withoutPlaces = (steps) => steps.map(({ source: _, ...step }) => step);
    expect(withoutPlaces(await stepsOf(reversed, cluster))).toEqual(withoutPlaces(await stepsOf(scenario, cluster)));
  }));

test('exactly what is neither wanted nor kept, and holds nothing that is, is deleted', () =>
  check(async (scenario) => {
    const stays = (id) => id in scenario.input || id in scenario.live || CONTENTS[id]?.some(stays);
    const expected = IDS.filter((id) => !stays(id) && !scenario.deleted.includes(id));
    const steps = await stepsOf(scenario, await clusterOf(scenario));
    const deleted = steps.flatMap(({ action, resource }) => (action === 'delete' ? resource : []));
    expect(deleted.sort()).toEqual(expected.map(fullId).sort());
  }));
