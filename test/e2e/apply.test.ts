import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { configMap, dependsOn, deployment, job, kettleCrd, namespace, object, yaml } from './support/objects.js';
import { actions, changes, newStack, refused, succeeded } from './support/stack.js';

describe.concurrent('a first install', () => {
  test('takes a custom resource, its CRD and its Namespace in one run', async () => {
    const s = await newStack('crd');
    const input = s.fixture('resource-with-its-crd/a');
    const writes = s.watchWrites();
    expect((await s.plan(input)).summary).toMatchObject({ create: 3, unchanged: 0 });
    expect(writes()).toEqual([]);
    await s.apply(input);
    expect((await s.get(`kettles.${s.ns}.kplan.test`, 'blue', `${s.ns}-new`)).spec).toEqual({ litres: 2 });
    await s.settled(input);
  });

  test.for(['in the input', 'in the cluster'])(
    'is not held by a claim that waits for a pod: class %s',
    async (where) => {
      const s = await newStack('lazy');
      const [storageClass, ...rest] = s.fixture('claim-waits-for-pod/a').split('---\n');
      if (where === 'in the cluster') await s.kubectl(['create', '-f', '-'], storageClass);
      await s.apply(where === 'in the cluster' ? rest : [storageClass, ...rest], '--timeout', '20s');
      expect((await s.get('pvc', 'pantry')).status.phase).toBe('Pending');
      expect(await s.stands('deployment', 'cook')).toBe(true);
    },
  );

  test('makes pods after the policies that shape them', async () => {
    const s = await newStack('policy');
    await s.apply(s.fixture('pod-policies/a'));
    await s.apply(s.fixture('pod-policies/b'), '--stack', 'second');
    expect((await s.get('pod', 'early')).spec.containers[0].resources.limits.memory).toBe('48Mi');
    expect((await s.get('pod', 'urgent')).spec.priority).toBe(700);
    await s.settled(s.fixture('pod-policies/a'));
  });

  test('sends what kubectl would: scalars, merge keys, lists, and fields that typed clients drop', async () => {
    const s = await newStack('raw');
    const input = ['yaml-scalars', 'merge-key', 'list-kinds', 'network-policy'].map((name) => s.fixture(`${name}/a`));
    expect((await s.plan(input)).summary.create).toBe(5);
    await s.apply(input);
    expect((await s.get('deployment', 'mill')).spec.template.spec).toMatchObject({
      automountServiceAccountToken: false,
      enableServiceLinks: false,
      volumes: [{ configMap: { optional: true, defaultMode: 420 } }, { configMap: { defaultMode: 256 } }],
    });
    expect((await s.get('configmap', 'twins')).data).toEqual({ tier: 'back', crew: 'night' });
    expect((await s.get('configmap', 'right')).data).toEqual({ text: 'a\n---\nb' });
    expect((await s.get('networkpolicy', 'fence')).spec.ingress[0].from).toEqual([
      { podSelector: { matchLabels: { app: 'friend' } } },
    ]);
    await s.settled(input);
  });

  test('does not unpack a custom kind whose name ends in List', async () => {
    const s = await newStack('list');
    const group = `${s.ns}.kplan.test`;
    const crd = yaml(kettleCrd(group)).replaceAll('kettles', 'wishlists').replace('Kettle', 'WishList');
    await s.apply([crd, object(`${group}/v1`, 'WishList', 'mine', { spec: { items: ['tea'] } })]);
    expect((await s.get(`wishlists.${group}`, 'mine')).spec).toEqual({ items: ['tea'] });
  });

  test('warns of a repeated key at its line, and the last wins', async () => {
    const s = await newStack('twice');
    expect((await s.apply(s.fixture('merge-key/b'))).stderr).toMatch(/warning: .*crew[\s\S]*in\.yaml:6/);
    expect((await s.get('configmap', 'twice')).data).toEqual({ crew: 'night' });
  });

  test('reads each encoding as UTF-8, from a file and from standard input', async () => {
    const s = await newStack('bom');
    await s.apply(s.fixture('encodings/a'));
    const text = `\ufeff${s.fixture('encodings/a').replaceAll('\n', '\r\n')}`;
    for (const bytes of [Buffer.from(text), Buffer.from(text, 'utf16le'), Buffer.from(text, 'utf16le').swap16()]) {
      writeFileSync(join(s.cwd, 'odd.yaml'), bytes);
      for (const path of ['odd.yaml', '-']) {
        const result = await s.kplan(['plan', path, '--stack', 'test', '--detailed-exitcode'], { input: bytes });
        expect(succeeded(result).stdout).toContain('2 unchanged');
      }
    }
  });
});

describe.concurrent('a change', () => {
  test('shows as its field alone, though the server rewrites quantities', async () => {
    const s = await newStack('field');
    const input = s.fixture('rewritten-quantities/a');
    await s.apply(input);
    await s.settled(input);
    // The same values in other words, so that the server is asked and the record cannot answer.
    await s.settled(input.replace('2048Mi', '2Gi'));
    const changed = input.replace('cpu: 0.5', 'cpu: 0.6');
    expect(changes(await s.plan(changed))).toEqual([
      { path: 'spec.template.spec.containers[main].resources.requests.cpu', before: '500m', after: '600m' },
    ]);
    expect((await s.run('plan', changed, '--detailed-exitcode')).code).toBe(2);
  });

  test('to `status` is applied where that is an ordinary field', async () => {
    const s = await newStack('status');
    const group = `${s.ns}.kplan.test`;
    const input = (note) => [kettleCrd(group), object(`${group}/v1`, 'Kettle', 'blue', { status: { note } })];
    await s.apply(input('one'), '--no-wait');
    await s.apply(input('two'), '--no-wait');
    expect((await s.get(`kettles.${group}`, 'blue')).status).toEqual({ note: 'two' });
  });
});

describe.concurrent('pruning', () => {
  const chain = [
    configMap('base'),
    configMap('middle', {}, dependsOn('ConfigMap/base')),
    configMap('top', {}, dependsOn('ConfigMap/middle')),
  ];
  const deleted = (writes) =>
    writes.filter(({ verb, resource }) => verb === 'delete' && resource === 'configmaps').map(({ name }) => name);

  test('goes in reverse order, and --no-prune only puts it off', async () => {
    const s = await newStack('prune');
    await s.apply([...chain, configMap('anchor')]);
    const writes = s.watchWrites();
    await s.apply(configMap('anchor'), '--no-prune');
    expect(deleted(writes())).toEqual([]);
    await s.apply(configMap('anchor'));
    expect(deleted(writes())).toEqual(['top', 'middle', 'base']);
    await s.settled(configMap('anchor'));
  });

  test('with --target touches nothing else', async () => {
    const s = await newStack('target');
    await s.apply([...chain, configMap('old')]);
    await s.apply([configMap('base', { k: 'new' }), ...chain.slice(1), configMap('extra')], '--target', 'cm/middle');
    expect((await s.get('configmap', 'base')).data).toEqual({ k: 'new' });
    expect([await s.stands('configmap', 'old'), await s.stands('configmap', 'extra')]).toEqual([true, false]);
    const writes = s.watchWrites();
    await s.destroy('--target', 'cm/middle');
    expect(deleted(writes())).toEqual(['top', 'middle']);
  });

  test('plan --destroy shows what destroy then does, record and all', async () => {
    const s = await newStack('destroy');
    await s.apply(chain);
    const writes = s.watchWrites();
    const plan = await s.plan(chain, '--destroy');
    expect(plan.steps.map(({ resource, action, level }) => [level, action, resource.split('/')[2]])).toEqual([
      [1, 'delete', 'top'],
      [2, 'delete', 'middle'],
      [3, 'delete', 'base'],
    ]);
    expect(writes()).toEqual([]);
    await s.destroy();
    expect(deleted(writes())).toEqual(['top', 'middle', 'base']);
    expect(await s.kubectl(['get', 'secrets,leases', '-o', 'name'])).toBe('');
  });

  test('never follows from empty input', async () => {
    const s = await newStack('empty');
    await s.apply(s.fixture('empty-input/a'));
    s.write(s.fixture('empty-input/b'));
    mkdirSync(join(s.cwd, 'bare'));
    const writes = s.watchWrites();
    for (const path of ['in.yaml', 'bare', '-', 'misspelt']) {
      expect(refused(await s.kplan(['apply', path, '--stack', 'test', '--auto-approve'])), path).toContain('destroy');
    }
    expect(writes()).toEqual([]);
  });

  test('never follows from a renderer that printed nothing beside other input', async () => {
    const s = await newStack('silent');
    s.write(configMap('anchor'));
    const args = ['apply', '-', 'in.yaml', '--stack', 'test', '--yes'];
    succeeded(await s.kplan(args, { input: yaml(configMap('rendered')) }));
    expect(refused(await s.kplan(args, { input: '' }))).toContain('standard input');
    expect(await s.stands('configmap', 'rendered')).toBe(true);
  });

  test('spares what has left the input while a workload still uses it', async () => {
    const s = await newStack('needed');
    const web = deployment('web', { container: { envFrom: [{ configMapRef: { name: 'settings' } }] } });
    await s.apply([configMap('settings'), web]);
    expect(JSON.stringify(await s.plan(web))).toMatch(/not pruned yet: \S+ still uses it/);
    await s.apply(web);
    expect(await s.get('configmap', 'settings')).toBeDefined();
  });
});

describe.concurrent('a failed Job', () => {
  test('fails the run, skips its dependents and lets the rest finish', async () => {
    const s = await newStack('failed');
    const input = [
      job('migrate', { script: { exit: '1' } }),
      configMap('after', {}, dependsOn('Job/migrate')),
      deployment('apart', { script: { 'start-ms': '1500' } }),
    ];
    const result = await s.tryApply(input, '--timeout', '1h', '-o', 'json');
    expect(result.code).toBe(1);
    const events = result.stdout
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
    const of = (type) => events.filter((event) => event.type === type).map(({ resource }) => resource.split('/')[2]);
    expect([of('step.failed'), of('step.skipped'), of('step.succeeded')]).toEqual([['migrate'], ['after'], ['apart']]);
    expect(events.at(-1)).toMatchObject({ type: 'run.finished', outcome: 'failed' });
    expect(await s.get('configmap', 'after')).toBeUndefined();
    expect(actions(await s.plan(input))).toEqual({ 'Job.batch/migrate': 'replace', 'ConfigMap/after': 'create' });
  });

  test('leaves what the run made in the record, to be pruned', async () => {
    const s = await newStack('stray');
    // The sandbox would finish the pod before the deadline.
    const slow = '  template:\n    metadata: {annotations: {sandbox.kplan.dev/start-ms: "600000"}}\n';
    const input = s.fixture('failed-run/a').replace('  template:\n', slow);
    expect(refused(await s.tryApply(input, '--timeout', '1h'))).toMatch(/deadline/i);
    await s.apply(s.fixture('failed-run/b'));
    expect([await s.get('configmap', 'stray'), await s.get('job', 'doomed')]).toEqual([undefined, undefined]);
  });
});

describe.concurrent('the record', () => {
  test('is in --state-namespace, and is named to whoever looks elsewhere', async () => {
    const s = await newStack('state');
    const home = await s.cluster.namespace(`${s.ns}-home`);
    const named = ['--stack', s.ns];
    await s.apply(configMap('one'), ...named, '--state-namespace', home);
    expect(await s.stands('secret', `kplan.${s.ns}`, home)).toBe(true);
    expect(await s.kubectl(['get', 'secrets', '-o', 'name'])).toBe('');
    expect(refused(await s.tryApply(configMap('one'), ...named))).toContain(`--state-namespace ${home}`);
    expect(refused(await s.tryDestroy(...named))).toContain(`--state-namespace ${home}`);
    await s.destroy(...named, '--state-namespace', home);
    expect(await s.get('configmap', 'one')).toBeUndefined();
  });

  test.for(['the input', '--create-namespace'])('may be in a Namespace that comes from %s', async (from) => {
    const s = await newStack('home');
    const home = `${s.ns}-own`;
    const content = configMap('one', {}, { namespace: home });
    const state = ['--state-namespace', home];
    expect(refused(await s.tryApply(content, ...state))).toContain('--create-namespace');
    const input = from === 'the input' ? [namespace(home), content] : [content];
    await s.apply(input, ...state, ...(from === 'the input' ? [] : [from]));
    expect(await s.stands('secret', 'kplan.test', home)).toBe(true);
    await s.settled(input, ...state);
    await s.destroy(...state);
    expect(await s.get('namespace', home)).toBeUndefined();
  });
});
