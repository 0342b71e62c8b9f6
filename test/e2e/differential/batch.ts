import { asContainersSeeIt, comparable, mayReplace, planSaidSo } from './allowances.js';
import { differences } from './compare.js';
import { kplanIn } from './kplan.js';
import { openLane } from './lane.js';
import { inLane, ORIGINS, seedIn, withManifests } from './pairs.js';

/**
 * Takes pairs through three lanes: A and then B by kubectl, B alone by kubectl, and A and then B by kplan. All of them
 * agree on `reverts`. Gives the pairs, each with its `outcome` and what was `found`.
 */
export async function runBatch(setting, name: string, outlines) {
  const lanes = await Promise.all(['kubectl', 'fresh', 'kplan'].map((role) => openLane(setting, `${name}-${role}`)));
  const [control, fresh, subject] = lanes;
  const pairs = await Promise.all(
    outlines.map(async (outline) => {
      const isValid = (object) => setting.api.isValid(inLane(object, outline.seed, fresh.name));
      return { ...(await withManifests(outline, isValid)), found: [] };
    }),
  );
  try {
    const valid = await runKubectl(control, fresh, pairs);
    const kplan = kplanIn(setting, subject);
    const flags = outlines[0].reverts ? setting.revertFlags : [];
    const started = await makeA(kplan, subject, valid);
    const upgraded = await upgrade(kplan, subject, fresh, started, flags);
    await planAgain(setting, kplan, subject, upgraded, flags);
    return pairs;
  } finally {
    await Promise.all(lanes.map((lane) => lane.close(pairs)));
  }
}

async function runKubectl(control, fresh, pairs) {
  const [madeA, madeB] = await Promise.all([control.kubectl('apply', pairs, 'a'), fresh.kubectl('apply', pairs, 'b')]);
  const valid = pairs.filter(({ seed }) => madeA.has(seed) && madeB.has(seed));
  for (const pair of valid) if (pair.editor && !(await control.edit(pair))) pair.editor = undefined;
  const updated = await control.kubectl('apply', valid, 'b');
  for (const pair of pairs) pair.outcome = 'invalid';
  for (const pair of valid) pair.outcome = updated.has(pair.seed) ? 'accepted' : 'refused';
  return valid;
}

/** Notes each refusal as a difference, unless it is `excused`, and gives the other pairs. */
function withoutRefused(pairs, refusals, check, excused = (_) => false) {
  for (const pair of pairs) {
    const error = refusals.get(pair.seed);
    if (!error || excused(pair)) continue;
    const detail = [error.message, ...(error.details ?? []).map(({ text }) => text)].join('; ');
    pair.found.push({ check, path: error.code, detail });
  }
  return pairs.filter(({ seed }) => !refusals.has(seed));
}

async function makeA(kplan, subject, pairs) {
  const from = (wanted) => pairs.filter(({ origin }) => origin === wanted);
  const commands = ORIGINS.filter((origin) => origin.startsWith('kubectl '));
  await Promise.all([
    subject.helmInstall(from('helm')),
    ...commands.map(async (origin) => {
      const made = await subject.kubectl(origin.slice('kubectl '.length), from(origin), 'a');
      for (const pair of from(origin)) if (!made.has(pair.seed)) pair.outcome = 'invalid';
    }),
  ]);
  const valid = pairs.filter(({ outcome }) => outcome !== 'invalid');
  const applied = valid.filter(({ appliesA }) => appliesA);
  const { refusals, replaced } = await kplan.apply(applied, 'a');
  for (const pair of applied)
    if (replaced.has(pair.seed) && pair.a.kind !== 'Job') pair.found.push({ check: 'adopts A in place', path: '' });
  const started = withoutRefused(valid, refusals, 'accepts A');
  for (const pair of started) if (pair.editor && !(await subject.edit(pair))) pair.editor = undefined;
  return started;
}

async function upgrade(kplan, subject, fresh, pairs, flags) {
  const before = await subject.read(pairs);
  const { refusals, replaced, warnings } = await kplan.apply(pairs, 'b', flags);
  const upgraded = withoutRefused(pairs, refusals, 'accepts B', ({ outcome }) => outcome === 'refused');
  const [after, expected] = await Promise.all([subject.read(upgraded), fresh.read(upgraded)]);
  for (const pair of upgraded) {
    const { seed, b, found } = pair;
    const [old, live] = [before.get(seed), after.get(seed)];
    if (!live) {
      found.push({ check: 'ends as a fresh B', path: '', detail: 'the object is gone' });
      continue;
    }
    const allowed = replaced.has(seed) && (pair.outcome === 'refused' || mayReplace(old, b));
    if (live.metadata.uid !== old.metadata.uid && !allowed)
      found.push({ check: 'in place', path: '', detail: replaced.has(seed) ? 'replaced' : 'replaced, not as planned' });

    const said = warnings.filter(({ resource }) => seedIn(resource) === seed);
    const view = (object, lane) => asContainersSeeIt(comparable(object, lane.name, b), said);
    const all = differences(view(live, subject), view(expected.get(seed), fresh));
    const unsaid = all.filter(({ path }) => !planSaidSo(path, said, pair.reverts));
    found.push(...unsaid.map((difference) => ({ check: 'ends as a fresh B', ...difference })));
    Object.assign(pair, { compared: true, staysAsSaid: unsaid.length < all.length });
  }
  return upgraded;
}

async function planAgain({ api, cluster }, kplan, subject, pairs, flags) {
  async function expectEmpty(check, planned) {
    const { refusals, pending } = await kplan.plan(planned, flags);
    for (const pair of withoutRefused(planned, refusals, check)) {
      for (const { action, changes } of pending.filter(({ resource }) => seedIn(resource) === pair.seed))
        pair.found.push({ check, path: changes[0]?.path ?? '', detail: `${action} ${JSON.stringify(changes[0])}` });
    }
    return planned.filter(({ found }) => found.every((difference) => difference.check !== check));
  }
  const settled = await expectEmpty('next plan is empty', pairs);

  // kplan sends no dry run for an object that is as its record last saw it. A controller's note changes that.
  const note = { metadata: { annotations: { 'example.com/seen': 'true' } } };
  await Promise.all(settled.map((pair) => api.patch(subject.manifest(pair, 'b'), note, 'example-controller')));
  const mark = cluster.auditMark();
  await expectEmpty('next dry run is empty', settled);
  const dryRuns = cluster
    .auditSince(mark)
    .filter(({ dryRun, namespace, name }) => dryRun && `${namespace}/${name}`.includes(subject.name));
  const seeds = new Set(dryRuns.map(({ name }) => seedIn(name)));
  for (const pair of settled) pair.dryRun = seeds.has(pair.seed);
}
