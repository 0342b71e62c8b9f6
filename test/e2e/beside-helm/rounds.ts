// One chart's three rounds: under Helm, under kplan, and from Helm to kplan and back.
import { randomBytes } from 'node:crypto';
import { until } from '../support/run.js';
import { DELIBERATE } from './allowances.js';
import { compareHandOver, compareRounds, generatedFields, hookEvents, renewedFields } from './compare.js';
import { observe } from './observer.js';
import { CommandFailure, programsFor } from './programs.js';
import { findUpgrade } from './upgrade.js';

async function underHelm({ helm, observer }) {
  await helm.install();
  const snapshots = { install: await observer.snapshot() };
  const releases = [await observer.release()];
  const upgrade = await findUpgrade(releases[0].chart.values, helm.render);
  if (!upgrade) throw new CommandFailure('helm', 'upgrade', 'no value was found that changes the rendering');
  await helm.upgrade(upgrade.values);
  snapshots.upgrade = await observer.snapshot();
  releases.push(await observer.release());
  await helm.uninstall();
  snapshots.uninstall = await observer.snapshot();
  return { snapshots, upgrade, eventsOf: hookEvents(releases) };
}

/** Runs `work`, of which a command that fails is the end and a difference. */
async function untilFailure(found, work) {
  try {
    await work();
  } catch (error) {
    if (!(error instanceof CommandFailure)) throw error;
    found.push({ stage: error.stage, kind: `${error.program} failed`, detail: error.message });
  }
}

async function planAgain({ kplan, found }, stage) {
  const detail = await kplan.pending(stage);
  if (detail) found.push({ stage, kind: 'second plan not empty', detail });
}

async function underKplan(session, values) {
  const snapshots = {};
  await untilFailure(session.found, async () => {
    for (const stage of ['install', 'upgrade', 'uninstall']) {
      await session.kplan[stage](values);
      snapshots[stage] = await session.observer.snapshot();
      if (stage !== 'uninstall') await planAgain(session, stage);
    }
  });
  return snapshots;
}

/** Follows docs/migrating.md from Helm's release, which is `installed`, to kplan and back. */
async function thereAndBack(session, installed, eventsOf, renewed) {
  const { helm, kplan, observer, found } = session;
  const add = (stage, differences) => found.push(...differences.map((each) => ({ stage, ...each })));
  await kplan.adopt();
  const adopted = await observer.snapshot();
  add('takeover', compareHandOver(installed, adopted, eventsOf));
  await observer.deleteRelease();
  await planAgain(session, 'takeover');

  await kplan.forget();
  await helm.takeBack();
  add('way back', compareHandOver(adopted, await observer.snapshot(), eventsOf, renewed));
}

async function allRounds(session) {
  const { helm, observer, found } = session;
  const { snapshots: theirs, upgrade, eventsOf } = await underHelm(session);
  await observer.clear();
  const ours = await underKplan(session, upgrade.values);
  await observer.clear();

  await helm.install();
  const installed = await observer.snapshot();
  const generated = generatedFields(theirs.install, installed);
  found.push(...compareRounds(theirs, ours, generated, eventsOf));
  await untilFailure(found, () => thereAndBack(session, installed, eventsOf, renewedFields(theirs, generated)));

  const hooks = Object.values(theirs).flatMap(({ writes }) =>
    writes.filter(({ id, created }) => created && eventsOf(id).length > 0),
  );
  return {
    upgraded: upgrade.key,
    objects: theirs.install.objects.size,
    hooks: hooks.length,
    differences: found.map((each) => ({ ...each, reason: DELIBERATE.find(({ covers }) => covers(each))?.reason })),
  };
}

/** Never throws: the result has `notCounted` if Helm itself fails, and `error` if the comparison does. */
export async function compareChart(setting, chart) {
  const suffix = randomBytes(3).toString('hex');
  const [namespace, user] = [`beside-${suffix}`, `beside-user-${suffix}`];
  const observer = observe(setting, namespace, user);
  const manifest = { apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace } };
  const result = { name: chart.name, differences: [] };
  const started = Date.now();
  try {
    await setting.api.create(manifest);
    await until(async () => (await setting.api.list(`/api/v1/namespaces/${namespace}/serviceaccounts`)).length > 0);
    Object.assign(result, await allRounds({ ...programsFor(setting, chart, namespace, user), observer, found: [] }));
  } catch (error) {
    if (error instanceof CommandFailure) result.notCounted = `Helm's ${error.stage}: ${error.message}`;
    else result.error = error.stack;
  }
  try {
    await observer.clear();
    await setting.api.remove(manifest);
  } catch (error) {
    result.error ??= `could not clean up: ${error.stack}`;
  }
  return { ...result, seconds: Math.round((Date.now() - started) / 1000) };
}
