import { readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { apply } from '../../src/index.js';
import { ownCluster, until } from './support/harness.js';
import { claim, configMap, deployment, mounting, namespace, secret } from './support/objects.js';
import { newStack, refused, succeeded } from './support/stack.js';

async function planned(word, before, after, ...flags) {
  const s = await newStack(word);
  await s.apply(typeof before === 'function' ? before(s) : before);
  await s.plan(after, '--out', 'saved', ...flags);
  return { ...s, applySaved: (options?) => s.kplan(['apply', '--plan', 'saved'], options) };
}

describe.concurrent('a saved plan', () => {
  test('is private, applies what was reviewed though the files are gone, and only once', async () => {
    const s = await planned('saved', [configMap('one'), configMap('old')], configMap('one', { k: 'reviewed' }));
    writeFileSync(join(s.cwd, 'open'), '', { mode: 0o644 });
    await s.plan(configMap('other'), '--out', 'open');
    for (const file of ['saved', 'open']) expect(statSync(join(s.cwd, file)).mode & 0o777).toBe(0o600);
    rmSync(join(s.cwd, 'in.yaml'));
    succeeded(await s.applySaved());
    expect((await s.get('configmap', 'one')).data).toEqual({ k: 'reviewed' });
    expect(await s.get('configmap', 'old')).toBeUndefined();
    expect(refused(await s.applySaved())).toContain('plan again');
  });

  test('is refused before any write, naming each object that was touched', async () => {
    const names = ['edited', 'deleted', 'recreated', 'untouched'];
    const before = [...names, 'pruned'].map((name) => configMap(name));
    const s = await planned(
      'stale',
      before,
      [...names, 'created'].map((name) => configMap(name)),
    );
    await s.kubectl(['patch', 'configmap', 'edited', 'pruned', '-p', '{"data":{"k":"theirs"}}']);
    await s.kubectl(['delete', 'configmap', 'deleted', 'recreated']);
    await s.kubectl(['create', '-f', '-'], [configMap('recreated'), configMap('created')]);
    const writes = s.watchWrites();
    const text = refused(await s.applySaved());
    const rows = Array.from(text.matchAll(/^ +ConfigMap\/\S+\/(\w+) +(.*)/gm), (match) => match.slice(1));
    expect(Object.fromEntries(rows)).toEqual({
      edited: 'was changed',
      pruned: 'was changed',
      deleted: 'was deleted',
      recreated: 'was deleted and created again',
      created: 'was created',
    });
    expect(writes()).toEqual([]);
  });

  test('is not made stale by status, or by an autoscaler', async () => {
    const s = await newStack('fresh');
    const [shop = '', autoscaler = ''] = s.fixture('autoscaled/a').split('---\n');
    await s.apply(shop);
    await s.kubectl(['create', '-f', '-'], autoscaler.replace('minReplicas: 4', 'minReplicas: 2'));
    await s.plan(shop.replace('idle:1', 'idle:2'), '--out', 'saved');
    await s.kubectl(['patch', 'hpa', 'shop', '-p', '{"spec":{"minReplicas":4}}']);
    await until(async () => (await s.get('deployment', 'shop')).status.readyReplicas === 4);
    succeeded(await s.kplan(['apply', '--plan', 'saved']));
    const { spec } = await s.get('deployment', 'shop');
    expect([spec.replicas, spec.template.spec.containers[0].image]).toEqual([4, 'kplan.test/idle:2']);
  });

  test('is refused when its delete would now take along more than was agreed to', async () => {
    const s = await planned('more', (s) => namespace(`${s.ns}-own`), configMap('anchor'), '--allow-data-loss');
    await s.kubectl(['create', '-n', `${s.ns}-own`, '-f', '-'], configMap('newcomer'));
    expect(refused(await s.applySaved())).toContain('newcomer');
    expect(await s.stands('namespace', `${s.ns}-own`)).toBe(true);
  });

  test('still needs the consents that it was not given', async () => {
    const before = [claim('data'), deployment('web', { pod: mounting('data') })];
    const s = await planned('consent', before, configMap('anchor'));
    expect(refused(await s.applySaved())).toContain('--allow-data-loss');
    succeeded(await s.kplan(['apply', '--plan', 'saved', '--allow-data-loss']));
    expect(await s.get('pvc', 'data')).toBeUndefined();
  });

  test('can be a destroy', async () => {
    const s = await planned('end', configMap('one'), configMap('one'), '--destroy');
    succeeded(await s.applySaved());
    expect([await s.get('configmap', 'one'), await s.get('secret', 'kplan.test')]).toEqual([undefined, undefined]);
  });

  test('is refused when damaged, for another stack, or on another cluster', async () => {
    const s = await planned('damaged', configMap('one'), configMap('one', { k: 'reviewed' }));
    const writes = s.watchWrites();
    expect(refused(await s.kplan(['apply', '--plan', 'saved', '--stack', 'other']))).toContain('stack test');
    const other = await ownCluster();
    const elsewhere = await other.kplan(['apply', '--plan', 'saved'], { cwd: s.cwd }).finally(other.stop);
    expect(refused(elsewhere)).toContain('another cluster');
    const text = readFileSync(join(s.cwd, 'saved'), 'utf8');
    for (const damaged of [text.slice(0, -40), text.replaceAll('reviewed', 'reviewer'), '']) {
      writeFileSync(join(s.cwd, 'saved'), damaged);
      expect(refused(await s.applySaved())).toContain('damaged');
    }
    expect(writes()).toEqual([]);
  });

  test("without a key reads a Secret's values again, and checks them", async () => {
    const login = (word) => secret('login', { word });
    const s = await planned('hashed', login('first'), login('reviewed'));
    s.write(login('swapped'));
    expect(refused(await s.applySaved())).toMatch(/login.*word/);
    s.write([login('reviewed'), configMap('unreviewed')]);
    succeeded(await s.applySaved());
    expect(atob((await s.get('secret', 'login')).data.word)).toBe('reviewed');
    expect(await s.get('configmap', 'unreviewed')).toBeUndefined();
  });

  test('with KPLAN_PLAN_KEY carries them, for that key alone', async () => {
    const s = await newStack('sealed');
    const key = (KPLAN_PLAN_KEY) => ({ env: { KPLAN_PLAN_KEY } });
    s.write(secret('login', { word: 'reviewed' }));
    succeeded(await s.kplan(['plan', 'in.yaml', '--out', 'saved'], key('right')));
    rmSync(join(s.cwd, 'in.yaml'));
    for (const wrong of [undefined, 'wrong']) {
      expect(refused(await s.kplan(['apply', '--plan', 'saved'], key(wrong)))).toContain('KPLAN_PLAN_KEY');
    }
    succeeded(await s.kplan(['apply', '--plan', 'saved'], key('right')));
    expect(atob((await s.get('secret', 'login')).data.word)).toBe('reviewed');
  });
});

test.concurrent('the time at the prompt gets the same check, and a no writes nothing', async () => {
  const s = await newStack('prompt');
  await s.apply(configMap('one'));
  s.write(configMap('one', { k: 'reviewed' }));
  const host = { cwd: s.cwd, env: { KUBECONFIG: s.cluster.kubeconfig } };
  const answer = (confirm) => apply({ host, paths: ['in.yaml'], stacks: ['test'], namespace: s.ns, confirm });
  const writes = s.watchWrites();
  expect((await answer(async () => false)).outcome).toBe('declined');
  const editing = answer(() =>
    s.kubectl(['patch', 'configmap', 'one', '-p', '{"data":{"k":"theirs"}}']).then(() => true),
  );
  await expect(editing).rejects.toMatchObject({ diagnostics: [{ code: 'stale-plan' }] });
  expect(writes()).toEqual([]);
  expect((await answer(async () => true)).outcome).toBe('succeeded');
  expect((await s.get('configmap', 'one')).data).toEqual({ k: 'reviewed' });
});
