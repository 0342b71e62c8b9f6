// Each file of tables/ maps a title to a `Scenario` and to what is expected of it: `plan`, and any other of `VIEWS`.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { driftIn, isSettled } from '../../src/plan/decide/drift.js';
import { shortIds } from '../support/short-objects.js';
import { clusterOf, planScenario } from './scenario.js';

const TABLES = join(import.meta.dirname, 'tables');
const SCENARIO_KEYS = [
  ...['applied', 'deleted', 'live', 'entries', 'refuses', 'forbidden'],
  ...['input', 'edited', 'removed', 'stacks', 'others', 'settings', 'rollback', 'retry', 'repair'],
];

const words = (...parts) => parts.filter(Boolean).join(' ');
const stackOf = ({ stack }) => stack.name !== 'app' && `[${stack.name}]`;
const eachStep = (line) => (result) =>
  result.works.flatMap((work) => work.plan.steps.flatMap((step) => line(step, work)));

/** `action id (notes) changed fields; takes what it takes along; needs --consent`. A plain `keep` has no line. */
function stepLine({ id, resource, action, phase, notes, changes, takesAlong }, work) {
  if (action === 'keep' && notes.length === 0) return [];
  const fields = changes.map(({ path, changedBy, forcesReplace }) =>
    words(path, changedBy && `by ${changedBy}`, forcesReplace && 'forces it'),
  );
  const step = action === 'run' ? `run ${phase} ${resource}` : `${action} ${resource}`;
  return [
    words(stackOf(work), step, notes.length > 0 && `(${notes.join(', ')})`, fields.join(', ')),
    ...(takesAlong ?? []).map((loss) => `takes ${loss}`),
    ...(work.tasks[id]?.cleanUp ?? []).map((outcome) => `deleted once ${outcome}`),
    ...work.consents.filter((consent) => consent.resource === resource).map(({ flag }) => `needs --${flag}`),
  ].join('; ');
}

/** Each gives lines whose order does not count. */
const VIEWS = {
  plan: (result) => [
    ...eachStep(stepLine)(result),
    ...result.diagnostics.map(({ severity, code, resource }) => words(severity, code, resource)),
  ],
  /** What the diagnostics list below their messages. */
  details: ({ diagnostics }) =>
    diagnostics.flatMap(({ details = [] }) => details.map(({ resource, text }) => words(resource, text))),
  /** The objects whose health the run waits for. */
  waits: eachStep(({ id, resource }, { tasks }) => (tasks[id]?.wait ? resource : [])),
  /** The objects that are deleted to be made anew. */
  replaces: eachStep(({ id, resource }, { tasks }) => (tasks[id]?.replaces ? resource : [])),
  /** The steps that must be healthy before another starts. */
  after: eachStep(({ id, after }) =>
    after.flatMap(({ step, gate }) => (gate === 'ready' ? `${id} after ${step}` : [])),
  ),
  /** The objects that stay in the cluster and lose the stack's marks. */
  unmarks: eachStep(({ id, resource }, { tasks }) => (tasks[id]?.type === 'forget' && tasks[id].uid ? resource : [])),
  /** The entries of the record that is stored before the first write. */
  recorded: ({ works }) =>
    works.flatMap((work) =>
      work.nextRecord.entries.map(({ id, pending }) => words(stackOf(work), id, pending && 'pending')),
    ),
  runs: ({ works }) =>
    works.map(({ stack, repair, partial }) => `${stack.name} ${repair ? 'repair' : partial ? 'partial' : 'whole'}`),
  dryRuns: (_, cluster) => cluster.requests.map(({ id }) => id),
  drift: ({ drafts }) =>
    drafts.flatMap((draft) => [
      isSettled(draft) ? 'settled' : 'unsettled',
      ...driftIn(draft).map(({ resource, restorable, retriesJob }) =>
        words(resource, restorable && 'restorable', retriesJob && 'retries'),
      ),
    ]),
};

const linesOf = (expected) => (Array.isArray(expected) ? expected : expected.trim().split('\n'));

describe.each(readdirSync(TABLES))('%s', (file) => {
  const rows = Object.entries(parse(readFileSync(join(TABLES, file), 'utf8'), { merge: true }));

  // `says` is a text that the diagnostics' messages and hints must hold.
  test.each(rows)('%s', async (_, { says = '', ...row }) => {
    const views = Object.keys(row).filter((key) => !SCENARIO_KEYS.includes(key));
    expect(Object.keys(VIEWS)).toEqual(expect.arrayContaining(views));
    expect(views).toContain('plan');

    const cluster = await clusterOf(row);
    const result = await planScenario(row, cluster);
    for (const view of views)
      expect(VIEWS[view](result, cluster).map(shortIds).sort(), view).toEqual(linesOf(row[view]).toSorted());
    expect(result.diagnostics.map(({ message, hint }) => words(message, hint)).join('\n')).toContain(says);
  });
});
