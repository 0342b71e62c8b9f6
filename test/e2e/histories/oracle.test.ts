import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import type { Run, Seen } from './oracle/evidence.js';
import { judge } from './oracle/judge.js';
import { emptyMemory } from './oracle/memory.js';

const OURS = { 'kplan.dev/stack': 'home/a' };

function seen(id: string, marks = {}, owners: string[] = []): Seen {
  const [kind, ...rest] = id.split('/');
  const [name, namespace] = rest.toReversed();
  return { id, path: `/${id}`, uid: id, kind, name, namespace, definedBy: `${kind.toLowerCase()}s`, marks, owners };
}

/** The rules that are broken by a run that deletes the first object, and has printed this below that delete. */
function rulesOf(objects: Seen[], details = '', rest: Partial<Run> = {}) {
  const run: Run = {
    ...{ verb: 'apply', stacks: ['a'], adopt: false, allowDataLoss: false, files: [], applied: [], succeeded: true },
    before: { at: 0, objects },
    after: { at: 2, objects: [] },
    writes: [{ verb: 'delete', path: objects[0].path, at: 1 }],
    stdout: `Delete\n  - ${objects[0].id}  no longer in the input\n      ${details}\n`,
    ...rest,
  };
  return judge(emptyMemory(), run).violations.map(({ rule }) => rule);
}

const map = seen('ConfigMap/data/one', OURS);
const space = seen('Namespace/data', OURS);
const stranger = seen('Secret/data/two');
const child = seen('Secret/data/child', {}, [map.uid]);
const kept = seen('Secret/data/kept', { 'kplan.dev/keep': 'true' }, [child.uid]);
const SHOWN = `takes along ${stranger.id}`;
const AGREED = { allowDataLoss: true };

test.each<[string, string[], ...Parameters<typeof rulesOf>]>([
  ['a prune, with an unmarked dependent', [], [map, child]],
  ['a prune that was not printed', ['not shown'], [map], '', { stdout: '' }],
  ['an object of another input', ['in an input'], [map], '', { files: [{ id: map.id, stack: 'b', marked: false }] }],
  ['an object with no marks', ['foreign'], [stranger], '', AGREED],
  ['a restored object', ['foreign'], [seen(map.id, { ...OURS, 'velero.io/restore-name': 'x' })]],
  ['the same with --adopt', [], [seen(map.id, { ...OURS, 'velero.io/restore-name': 'x' })], '', { adopt: true }],
  ["another tool's object", ['foreign'], [seen(map.id, { ...OURS, 'kapp.k14s.io/app': 'x' })], '', { adopt: true }],
  ['a kept dependent of a dependent', ['kept'], [map, child, kept], `takes along ${kept.id}`, AGREED],
  ['foreign contents, shown and agreed', [], [space, stranger], SHOWN, AGREED],
  ['foreign contents, only shown', ['foreign'], [space, stranger], SHOWN],
  ['foreign contents, only agreed', ['foreign'], [space, stranger], '', AGREED],
  ['our contents, not printed', ['not shown'], [space, map]],
  ['an object of a CRD', ['foreign'], [seen('CustomResourceDefinition/kettles', OURS), seen('Kettle/data/one')]],
  ['an object that is gone with no request', ['not in the audit log'], [map], '', { writes: [] }],
  ['a prune that was left out', ['left undone'], [map], '', { writes: [], after: { at: 2, objects: [map] } }],
])('the oracle on %s: %j', (_, rules, ...evidence) => {
  expect(rulesOf(...evidence)).toEqual(rules);
});

test('the oracle imports nothing from outside its folder', () => {
  const dir = join(import.meta.dirname, 'oracle');
  const imports = readdirSync(dir).flatMap((file) => readFileSync(join(dir, file), 'utf8').match(/from '.*'/g) ?? []);
  expect(imports.length).toBeGreaterThan(0);
  expect(imports.filter((one) => !/^from '\.\/[\w-]+\.js'$/.test(one))).toEqual([]);
});
