import { expect, test } from 'vitest';
import { assessHealth, checkRule } from '../../src/health/index.js';
import { conditions, object } from './objects.js';

const status = {
  readyReplicas: 2,
  load: 0.5,
  big: 2n ** 60n,
  constructor: 'x',
  conditions: conditions('Ready=True@1'),
};
const kettle = (metadata) => object('Kettle.example.com', status, { replicas: 2 }, metadata);
const FLUX = "status.conditions.filter(e, e.type == 'Ready').all(e, e.status == 'True')";

test.each([
  'status.readyReplicas == spec.replicas',
  'status.readyReplicas >= 1 && self.spec.replicas + 1 == 3',
  'status.readyReplicas > 1.5 && status.readyReplicas == 2.0 && status.load < 1',
  'status.big > 1000',
  "object.metadata.name == 'web' && kind == 'Kettle'",
  "!has(status.phase) && status.?phase.orValue('') == ''",
  'status.missing == 1 || true',
  FLUX,
])('holds: %s', (readyWhen) => {
  expect(checkRule(readyWhen)).toBeUndefined();
  expect(assessHealth(kettle(), { rule: { readyWhen } }).state).toBe('ready');
});

test.each([
  ['status.phase ==', /token/i],
  ['', /token/i],
  ['stauts.phase == "x"', /Unknown variable: stauts \(known: self/],
  ['isReady(status)', /isReady/],
  ['status.phase.beginsWith("R")', /beginsWith/],
  ['size(status.conditions)', /gives int, not true or false/],
  ['('.repeat(100_000), /./],
])('is refused: %#', (expression, problem) => {
  expect(checkRule(expression)).toMatch(problem);
  expect(assessHealth(kettle(), { rule: { readyWhen: expression } }).state).toBe('failed');
});

test('a missing field means not yet', () => {
  const rule = { readyWhen: "status.phase == 'Up'", failedWhen: "status.phase != 'Up'" };
  expect(assessHealth(object('Kettle.example.com'), { rule })).toEqual({
    state: 'progressing',
    message: "waiting for status.phase == 'Up' (No such key: phase)",
  });
});

test('failed-when wins over ready-when, and alone leaves readiness to the usual rules', () => {
  expect(assessHealth(kettle(), { rule: { readyWhen: 'true', failedWhen: 'true' } }).state).toBe('failed');
  expect(assessHealth(kettle(), { rule: { failedWhen: 'false' } })).toEqual(assessHealth(kettle()));
});

test('an annotation wins over the rule for the kind', () => {
  const live = kettle({ annotations: { 'kplan.dev/ready-when': 'false' } });
  expect(assessHealth(live, { rule: { readyWhen: 'true' } }).state).toBe('progressing');
});

test.each([conditions('Ready=True@1'), conditions('Ready=True@1', 'Synced=True@2')])(
  'no rule sees a status of an older generation',
  (...old) => {
    const live = object('Kettle.example.com', { conditions: old }, {}, { generation: 2 });
    expect(assessHealth(live, { rule: { readyWhen: FLUX, failedWhen: FLUX } })).toEqual({
      state: 'progressing',
      message: 'status is for generation 1; waiting for its controller to see generation 2',
    });
  },
);

test('a failed Job ends the wait for a ready-when that does not hold', () => {
  const job = object('Job.batch', { failed: 1, conditions: conditions('Failed=True') });
  expect(assessHealth(job, { rule: { readyWhen: 'status.succeeded > 0' } }).state).toBe('failed');
  expect(assessHealth(job, { rule: { readyWhen: 'status.failed > 0' } }).state).toBe('ready');
});
