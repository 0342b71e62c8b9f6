import fc from 'fast-check';
import { expect, test } from 'vitest';
import { eventJson } from '../../../src/ui/json-document.js';
import { EMPTY_LIST, itemAt, itemsOf, withItem } from '../../../src/ui/progress/paged-list.js';
import { completion, diagnosticsOf, initialState, progressOf, reduce } from '../../../src/ui/progress/state.js';
import { duration } from '../../../src/ui/progress/wording.js';
import { crash, db, dbFails, on, plan, settings, shop, step, untilDb, web } from './runs.js';

const statuses = (state) => state.entries.map((entry) => progressOf(state, entry).status);

test('follows each step to its end, and leaves earlier states as they were', () => {
  const waiting = untilDb.reduce(reduce, initialState([shop]));
  const ended = dbFails.reduce(reduce, waiting);
  expect(statuses(waiting)).toEqual(['succeeded', 'succeeded', 'running', 'pending', 'pending', 'pending']);
  expect(statuses(ended)).toEqual(['succeeded', 'succeeded', 'failed', 'skipped', 'skipped', 'skipped']);
  expect(completion(waiting.counts)).toEqual({ ended: 2, total: 6 });
  expect(ended.finished?.outcome).toBe('failed');
});

test('tells apart steps of two stacks that have one id', () => {
  const state = reduce(initialState([plan([db]), plan([db], { stack: 'other' })]), on(0, db, 'started', {}, 'other'));
  expect(statuses(state)).toEqual(['pending', 'running']);
});

test('counts an on-failure hook only once it starts', () => {
  const hook = step('Job.batch/shop/alert', 'run', 2, { phase: 'on-failure' });
  const before = initialState([plan([settings, hook])]);
  expect(completion(before.counts).total).toBe(1);
  expect(completion(reduce(before, on(0, hook, 'started')).counts).total).toBe(2);
});

test('forgets a diagnosis when the step recovers, and keeps a release as a warning', () => {
  const state = [
    ...untilDb,
    on(300, db, 'diagnosed', { diagnosis: crash, holdsUp: [] }),
    on(400, web, 'released', { heldBy: [db.resource] }),
    on(500, db, 'succeeded', { durationMs: 400 }),
  ].reduce(reduce, initialState([shop]));
  expect(progressOf(state, state.entries[2]).diagnosis).toBeUndefined();
  expect(diagnosticsOf(state)).toMatchObject([{ severity: 'warning', code: 'released', resource: web.resource }]);
});

test('an event shares all but one page of a large run with the state before it', () => {
  const steps = Array.from({ length: 5000 }, (_, n) => step(`ConfigMap/shop/c${n}`, 'create', 1));
  const before = steps.map((each) => on(0, each, 'started')).reduce(reduce, initialState([plan(steps)]));
  const after = reduce(before, on(1, steps[2500], 'succeeded', { durationMs: 1 }));
  expect(after.progress.pages.filter((page, at) => page !== before.progress.pages[at])).toHaveLength(1);
  expect(after.counts).toMatchObject({ running: 4999, succeeded: 1, pending: 0 });
});

test('a paged list acts as an array with holes', () => {
  const property = fc.property(fc.array(fc.tuple(fc.nat(2000), fc.integer())), (writes) => {
    const array = [];
    let list = EMPTY_LIST;
    for (const [index, item] of writes) {
      array[index] = item;
      list = withItem(list, index, item);
    }
    expect(list.length).toBe(array.length);
    expect(itemsOf(list)).toEqual(array.flat());
    for (const [index] of writes) expect(itemAt(list, index)).toBe(array[index]);
  });
  fc.assert(property, { seed: 1 });
});

test.each([
  [-5, '0.0s'],
  [9999, '9.9s'],
  [59_999, '59s'],
  [185_000, '3m05s'],
  [3_720_000, '1h02m'],
])('%d ms reads %s', (ms, text) => expect(duration(ms)).toBe(text));

test('an event is one line of versioned JSON that is safe to print', () => {
  const waiting = on(0, db, 'waiting', { message: 'a\nb\u009b2J' });
  const line = eventJson(waiting);
  expect(line).toMatch(/^\{"formatVersion":1,"type":"step.waiting"[ -~]*\}\n$/);
  expect(JSON.parse(line)).toEqual({ formatVersion: 1, ...waiting });
});
