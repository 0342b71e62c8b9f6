import { expect, test } from 'vitest';
import { sharedCluster } from './support/harness.js';
import { configMap } from './support/objects.js';
import { startProxy } from './support/proxy.js';
import { newStack } from './support/stack.js';

const cluster = sharedCluster();

/** Applies a ConfigMap for each refusal, whose first `times` writes the proxy refuses in the server's place. */
async function applyAgainst(context, refusals, times) {
  const attempts = Object.fromEntries(Object.keys(refusals).map((name) => [name, []]));
  const proxy = await startProxy(cluster, ({ writes, path, reply, reset, forward }) => {
    const name = path.split('/').at(-1);
    if (!writes || !refusals[name] || attempts[name].push(Date.now()) > times) return forward();
    const [code, message, headers] = refusals[name];
    return code ? reply(code, { kind: 'Status', status: 'Failure', code, message }, headers) : reset();
  });
  context.onTestFinished(proxy.close);
  const stack = await newStack('retries', { env: proxy.env, timeout: '90s' });
  const run = await stack.attempt(
    'apply',
    Object.keys(refusals).map((name) => configMap(name, {})),
  );
  return { stack, run, attempts };
}

test.concurrent('passing faults are retried visibly, and Retry-After is obeyed', async (context) => {
  const refusals = {
    'connection-lost': [0],
    throttled: [429, 'too many requests', { 'retry-after': '1' }],
    'server-error': [503, 'the server is shutting down'],
    'storage-conflict': [409, 'Operation cannot be fulfilled on resourcequotas "all"'],
    'webhook-unreachable': [500, 'failed calling webhook "gate": connection refused'],
    forbidden: [403, 'User "admin" cannot patch resource "configmaps"'],
  };
  const { stack, run, attempts } = await applyAgainst(context, refusals, 1);
  expect(run).toMatchObject({ code: 0 });
  for (const name of Object.keys(refusals)) {
    expect(run.of('retrying', `ConfigMap/${name}`)).toMatchObject([{ attempt: 1, reason: name.replace('-', ' ') }]);
  }
  expect(attempts.throttled[1] - attempts.throttled[0]).toBeGreaterThanOrEqual(990);
  expect(await stack.names('configmaps')).toEqual(expect.arrayContaining(Object.keys(refusals)));
});

test.concurrent('a plain 403 gets a short grace, and an invalid or denied object none', async (context) => {
  const refusals = {
    forbidden: [403, 'User "admin" cannot patch resource "configmaps"'],
    invalid: [422, 'data: Invalid value'],
    denied: [403, 'admission webhook "gate" denied the request'],
  };
  // Back-off gets through this many attempts well within the timeout, and not within the grace.
  const { run, attempts } = await applyAgainst(context, refusals, 15);
  expect([run.code, run.of('failed').length]).toEqual([1, 3]);
  expect(attempts.forbidden.length).toBeGreaterThan(1);
  expect([attempts.invalid.length, attempts.denied.length]).toEqual([1, 1]);
});
