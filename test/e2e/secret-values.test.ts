import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { until } from './support/harness.js';
import { configMap, deployment, job, object, secret, service } from './support/objects.js';
import { actions, newStack, refused, succeeded } from './support/stack.js';

const [OLD, NEW] = ['canary-old-7f3a', 'canary-new-9c1e'];

/** Also looks inside whatever could be base64. */
function expectNoValue(text) {
  const decoded = (text.match(/[\w+/]{8,}/g) ?? []).map((word) => Buffer.from(word, 'base64').toString());
  expect([text, ...decoded].filter((one) => one.includes('canary') || /\b80417\b/.test(one))).toEqual([]);
}

/** Runs plan and apply in each of their formats. */
async function everyFormat(s, input, ...flags) {
  const results = [
    await s.run('plan', input, '-o', 'markdown', ...flags),
    await s.run('plan', input, '-o', 'json', ...flags),
    await s.tryApply(input, '-o', 'json', ...flags),
    await s.tryApply(input, ...flags),
  ];
  for (const { all } of results) expectNoValue(all);
  return results;
}

describe.concurrent("a Secret's values are in no output", () => {
  test('of an invalid Secret, though the error names the key', async () => {
    const s = await newStack('invalid');
    const input = s.fixture('invalid-secret/a');
    for (const result of await everyFormat(s, input)) expect(refused(result)).toContain('pin');
    for (const broken of [
      input.replace('word: ', 'word: "'),
      input.replace('stringData', 'data'),
      { ...secret('pull', { '.dockerconfigjson': OLD }), type: 'kubernetes.io/dockerconfigjson' },
      { ...secret('odd', { word: OLD }), immutable: OLD },
    ]) {
      const result = await s.run('plan', broken);
      refused(result);
      expectNoValue(result.all);
    }
  });

  test('of an adoption from kubectl, a rotation, a replacement or a destroy', async () => {
    const s = await newStack('rotate');
    await s.kubectl(['apply', '-f', '-'], secret('login', { word: OLD, gone: OLD }));
    const rotated = { ...secret('login', { word: NEW }), immutable: true };
    expectNoValue(succeeded(await s.run('plan', rotated)).all);
    const [markdown] = (await everyFormat(s, rotated)).map(succeeded);
    expect(markdown.stdout).toContain('data.word');
    const replaced = { ...secret('login', { word: OLD }), immutable: true };
    expectNoValue(refused(await s.tryApply(replaced)));
    (await everyFormat(s, replaced, '--allow-replace')).map(succeeded);
    expectNoValue((await s.destroy()).all);
  });

  test('of the graph, whose edge comes from a value', async () => {
    const s = await newStack('reason');
    const container = { envFrom: [{ secretRef: { name: 'login' } }] };
    const input = [
      secret('login', { URL: `postgres://app:${OLD}@db:80/app` }),
      service('db'),
      deployment('web', { container }),
    ];
    const plan = await s.plan(input);
    expect(plan.steps.at(-1).after.map(({ rule }) => rule)).toContain('service');
    expectNoValue(JSON.stringify(plan));
    for (const args of [
      ['why', 'deploy/web'],
      ...['text', 'json', 'dot', 'mermaid', 'html'].map((format) => ['graph', '-o', format]),
    ]) {
      expectNoValue(succeeded(await s.kplan([...args, 'in.yaml'])).all);
    }
  });

  test('of a pod that logs them, whether they come from the input or from the cluster', async () => {
    const s = await newStack('logs');
    await s.kubectl(['create', '-f', '-'], secret('outside', { word: OLD }));
    const container = { envFrom: ['login', 'outside'].map((name) => ({ secretRef: { name } })) };
    const log = `cannot log in with ${NEW}\nsent ${btoa(NEW)}\nnor with ${OLD}`;
    const input = [secret('login', { word: NEW }), job('migrate', { container, script: { exit: '1', log } })];
    for (const format of ['plain', 'json']) {
      const { all, code } = await s.tryApply(input, '-o', format);
      expect([code, all.includes('cannot log in')], all).toEqual([1, true]);
      expectNoValue(all);
    }
  });

  test('of a policy that quotes them, old or new', async () => {
    const s = await newStack('quoted');
    await s.apply(secret('login', { word: OLD }));
    const group = 'admissionregistration.k8s.io/v1';
    const resourceRules = [
      {
        apiGroups: [''],
        apiVersions: ['v1'],
        operations: ['UPDATE'],
        resources: ['secrets'],
        resourceNames: ['login'],
      },
    ];
    const namespaceSelector = { matchLabels: { 'kubernetes.io/metadata.name': s.ns } };
    const validations = [
      { expression: 'false', messageExpression: '"from " + oldObject.data.word + " to " + object.data.word' },
    ];
    await s.kubectl(
      ['create', '-f', '-'],
      [
        object(group, 'ValidatingAdmissionPolicy', s.ns, {
          spec: { matchConstraints: { resourceRules, namespaceSelector }, validations },
        }),
        object(group, 'ValidatingAdmissionPolicyBinding', s.ns, {
          spec: { policyName: s.ns, validationActions: ['Deny'] },
        }),
      ],
    );
    await until(() =>
      s.kubectl(['label', 'secret', 'login', 'a=b', '--dry-run=server']).then(
        () => false,
        () => true,
      ),
    );
    const text = refused(await s.run('plan', secret('login', { word: NEW })));
    expect(text).toContain('denied request: from');
    expectNoValue(text);
  });

  test.for([undefined, 'a key'])('or in a saved plan, with KPLAN_PLAN_KEY %s', async (KPLAN_PLAN_KEY) => {
    const s = await newStack('file');
    await s.kubectl(['apply', '-f', '-'], secret('login', { word: OLD }));
    // As in a manifest that was exported from a cluster.
    const copy = JSON.stringify({ data: { word: btoa(NEW) } });
    const annotations = { 'kubectl.kubernetes.io/last-applied-configuration': copy, 'kapp.k14s.io/original': copy };
    s.write([secret('login', { word: NEW }, { annotations }), configMap('one')]);
    const result = await s.kplan(['plan', 'in.yaml', '--out', 'saved', '-o', 'json'], { env: { KPLAN_PLAN_KEY } });
    expect(actions(JSON.parse(succeeded(result).stdout))).toMatchObject({ 'Secret/login': 'update' });
    expectNoValue(result.all + readFileSync(join(s.cwd, 'saved'), 'utf8'));
  });
});
