import fc from 'fast-check';
import { expect, test } from 'vitest';
import { planText } from '../../../src/ui/plan/text.js';
import { styleFor } from '../../../src/ui/style.js';
import { awkwardText, link, plain, plan, planFullOf, seeded, step, UNSAFE } from '../samples.js';

const body = (steps, extras, options) =>
  planText([plan(steps, extras)], plain, options)
    .split('\n')
    .slice(2, -1);

test('prints levels, changes, the most telling prerequisite and deletes', () => {
  const image = { path: 'spec.template.spec.containers[db].image', before: 'postgres:16', after: 'postgres:17' };
  const after = [
    link('keep Namespace/shop', 'namespace', 'namespace'),
    link('update StatefulSet.apps/shop/db', 'service', 'env DB_HOST'),
  ];
  const steps = [
    step('keep', 'Namespace/shop'),
    step('update', 'ConfigMap/shop/settings', {
      changes: [{ path: 'data.LOG_LEVEL', before: 'info', after: 'debug' }],
    }),
    step('update', 'StatefulSet.apps/shop/db', { level: 2, changes: [image] }),
    step('create', 'Job.batch/shop/migrate', { level: 3, after }),
    step('delete', 'Service/shop/legacy', {
      level: 4,
      notes: ['no longer in the input'],
      after: [link('b', 'phase', '')],
    }),
  ];
  expect(planText([plan(steps)], plain)).toBe(`Stack shop on kind-dev (https://127.0.0.1:6443)

Level 1
  ~ ConfigMap/shop/settings
      data.LOG_LEVEL: "info" → "debug"
Level 2
  ~ StatefulSet.apps/shop/db
      spec.template.spec.containers[db].image: "postgres:16" → "postgres:17"
Level 3
  + Job.batch/shop/migrate           after db (env DB_HOST)
Then delete
  - Service/shop/legacy              no longer in the input

Plan: 1 to create, 2 to update, 1 to delete; 1 unchanged.
`);
});

test('an empty plan lists only the unchanged steps that have notes, unless all are asked for', () => {
  const steps = [step('keep', 'Service/shop/db'), step('keep', 'Job.batch/shop/seed', { notes: ['already ran'] })];
  expect(body(steps.slice(0, 1))).toEqual(['No changes; 1 unchanged.']);
  expect(body(steps)).toEqual([
    'Unchanged',
    '  = Job.batch/shop/seed              already ran',
    '',
    'No changes; 2 unchanged.',
  ]);
  expect(body(steps, {}, { showUnchanged: true }).slice(0, 2)).toEqual(['Level 1', '  = Service/shop/db']);
});

test('shows hooks, awaited objects, replacements and forgets', () => {
  const changes = [
    { path: 'spec.storageClassName', before: 'a', after: 'b', changedBy: 'kubectl-edit', forcesReplace: true },
  ];
  expect(
    body([
      step('run', 'Job.batch/shop/backup', { phase: 'pre-apply' }),
      step('await', 'Secret/shop/token', { level: 2 }),
      step('replace', 'PersistentVolumeClaim/shop/data', { level: 2, changes, takesAlong: ['PersistentVolume/pv-1'] }),
      step('forget', 'Namespace/old', { level: 3 }),
      step('run', 'Job.batch/shop/alert', { phase: 'on-failure', level: 4 }),
    ]),
  ).toEqual([
    'Level 1',
    '  > Job.batch/shop/backup            pre-apply hook',
    'Level 2',
    '  ? Secret/shop/token                awaited in the cluster, not owned',
    '  ± PersistentVolumeClaim/shop/data',
    '      spec.storageClassName: "a" → "b"  (drift: changed by kubectl-edit)  (forces replacement)',
    '      takes along PersistentVolume/pv-1',
    'Forget, and leave in the cluster',
    '  / Namespace/old',
    'Only if a step fails',
    '  > Job.batch/shop/alert             on-failure hook',
    '',
    'Plan: 1 to replace, 1 to run, 1 to forget.',
  ]);
});

test('a destroy is in levels', () => {
  const steps = [step('delete', 'Pod/shop/a'), step('delete', 'Namespace/shop', { level: 2 })];
  expect(body(steps, { operation: 'destroy' }).slice(0, 4)).toEqual([
    'Level 1',
    '  - Pod/shop/a',
    'Level 2',
    '  - Namespace/shop',
  ]);
});

test('several stacks get a total', () => {
  const after = [link('Namespace/shop', 'namespace', 'namespace', { stack: 'base' })];
  const plans = [
    plan([step('create', 'Namespace/shop')], { stack: 'base' }),
    plan([step('create', 'Pod/shop/a', { after })]),
  ];
  const text = planText(plans, plain);
  expect(text).toMatch(/^Stack base .*^Stack shop .*after shop in stack base/ms);
  expect(text).toMatch(/\n\nTotal for 2 stacks: 2 to create\.\n$/);
});

test('colour is the only escape in the output', () => {
  fc.assert(
    fc.property(awkwardText, (text) => {
      expect(planText([planFullOf(text)], plain)).not.toMatch(UNSAFE);
    }),
    seeded,
  );
  expect(planText([plan([step('create', 'Pod/a')])], styleFor(true))).toContain('\u001b[32m+ Pod/a');
});

test('a prerequisite with the name of its dependent is told by its kind', () => {
  const after = [link('create Secret/shop/db', 'reference', 'env PASSWORD')];
  const steps = [step('create', 'Secret/shop/db'), step('create', 'StatefulSet.apps/shop/db', { level: 2, after })];
  expect(planText([plan(steps)], plain)).toContain('after Secret/db (env PASSWORD)');
});
