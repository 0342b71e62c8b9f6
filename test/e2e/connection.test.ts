import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { type AddressInfo, connect, createServer as createListener, type Server, type Socket } from 'node:net';
import { delimiter, join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { folder, sharedCluster, tlsFor } from './support/harness.js';
import { configMap } from './support/objects.js';
import { startProxy } from './support/proxy.js';
import { unique } from './support/stack.js';
import { inputOf, succeed } from './support/survival.js';

const cluster = sharedCluster();
const namespace = unique('connection');
const admin = parse(readFileSync(cluster.kubeconfig, 'utf8'));
const place = admin.clusters[0].cluster;
const { token } = admin.users[0].user;
const port = Number(new URL(cluster.server).port);
const closers: (() => void)[] = [];

beforeAll(async () => {
  await cluster.namespace(namespace);
  await cluster.kubectl([
    'create',
    'rolebinding',
    'users',
    '-n',
    namespace,
    '--clusterrole=admin',
    '--user=carol',
    '--user=山田',
  ]);
});
afterAll(() => {
  for (const close of closers) close();
});

function config(where: object, user: object = { token }): string {
  return JSON.stringify({
    'current-context': 'test',
    contexts: [{ name: 'test', context: { cluster: 'test', user: 'test', namespace } }],
    clusters: [{ name: 'test', cluster: { ...place, ...where } }],
    users: [{ name: 'test', user }],
  });
}

const envFor = (content: string, files = {}) => ({ KUBECONFIG: join(folder({ ...files, config: content }), 'config') });

/** Plans one ConfigMap, and gives the user whom the server saw. */
async function plannedBy(env: Record<string, string>, ...flags: string[]) {
  const name = unique('probe');
  const mark = cluster.auditMark();
  await succeed(cluster, ['plan', inputOf([configMap(name)]), '--stack', name, ...flags], { env });
  return cluster.auditSince(mark).find((one) => one.name === name && one.namespace === namespace)?.user;
}

async function listen(server: Server): Promise<string> {
  server.on('connection', (socket) => closers.push(() => socket.on('error', () => {}).destroy()));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  closers.push(() => server.close());
  return `127.0.0.1:${(server.address() as AddressInfo).port}`;
}

/** A CONNECT proxy that leads to the sandbox whatever it is asked for, and wants a password. */
async function tunnel() {
  const asked: string[] = [];
  const server = createServer().on('connect', ({ url = '', headers }, client: Socket) => {
    client.on('error', () => {});
    if (headers['proxy-authorization'] !== `Basic ${btoa('me:hunter2')}`) return client.end('HTTP/1.1 407 No\r\n\r\n');
    asked.push(url);
    const upstream = connect(port, '127.0.0.1', () => client.write('HTTP/1.1 200 OK\r\n\r\n'));
    return client.pipe(upstream.on('error', () => client.destroy())).pipe(client);
  });
  return { asked, address: await listen(server) };
}

describe.concurrent('logs in', () => {
  test('with a client certificate from merged files, in the context asked for', async () => {
    const { cert, key } = await cluster.clientCertificate('carol');
    const user = { 'client-certificate': 'carol.crt', 'client-key': 'carol.key' };
    const own = envFor(config({}, user), { 'carol.crt': cert, 'carol.key': key });
    const KUBECONFIG = [cluster.kubeconfig, own.KUBECONFIG, envFor(config({})).KUBECONFIG].join(delimiter);
    expect(await plannedBy({ KUBECONFIG }, '--context', 'test')).toBe('carol');
  });

  test('as another user', async () => {
    expect(await plannedBy(envFor(config({}, { tokenFile: 'token' }), { token }), '--as', '山田')).toBe('山田');
  });

  test('with a plugin whose first token is refused, and which then gives a certificate', async () => {
    const { cert, key } = await cluster.clientCertificate('carol');
    const dir = folder({
      first: JSON.stringify({ status: { token: 'revoked' } }),
      next: JSON.stringify({ status: { clientCertificateData: cert, clientKeyData: key } }),
    });
    const exec = { command: 'sh', args: ['-c', 'cd "$0" && cat first && cp next first', dir] };
    expect(await plannedBy(envFor(config({}, { exec })))).toBe('carol');
  });
});

test.concurrent.for(['proxy-url', 'HTTPS_PROXY'])(
  'goes through the proxy of %s, over a few connections',
  async (way) => {
    const { asked, address } = await tunnel();
    const url = `http://me:hunter2@${address}`;
    // As in kubectl, the environment's proxy is not used for loopback, so the server gets a name that only the proxy sees.
    const where = { server: 'https://api.kplan.test', 'tls-server-name': 'localhost' };
    const env =
      way === 'proxy-url'
        ? envFor(config({ ...where, [way]: url }))
        : { ...envFor(config(where)), [way]: url, NO_PROXY: 'other.test' };
    const stack = unique('tunnel');
    const input = inputOf(Array.from({ length: 120 }, (_, index) => configMap(`${stack}-${index}`)));
    await succeed(cluster, ['apply', input, '--stack', stack, '--yes', '--concurrency', '4'], { env });
    expect(new Set(asked)).toEqual(new Set(['api.kplan.test:443']));
    // It has made over 240 requests.
    expect(asked.length).toBeLessThan(100);
  },
);

const NO_WAY: Record<string, [RegExp, () => Promise<string | undefined>]> = {
  'a missing kubeconfig': [/no kubeconfig at .*config/, async () => undefined],
  'a wrong token': [/refused the credentials of context test/, async () => config({}, { token: 'hunter2' })],
  'a wrong CA': [
    /no secure connection .*certificate/,
    async () => config({ 'certificate-authority-data': (await tlsFor(['localhost'])).caBundle }),
  ],
  'a wrong name': [/no secure connection .*altnames/, async () => config({ 'tls-server-name': 'other.test' })],
  'a server that hangs up': [
    /cannot reach the cluster at https/,
    async () => config({ server: `https://${await listen(createListener((socket) => socket.destroy()))}` }),
  ],
  'a silent server': [
    /cannot reach .*timed out/,
    async () => config({ server: `https://${await listen(createListener())}` }),
  ],
  'a silent proxy': [
    /through the proxy .*timeout/,
    async () => config({ 'proxy-url': `http://${await listen(createListener())}` }),
  ],
  "a proxy's refusal": [
    /through the proxy .*407/,
    async () => config({ 'proxy-url': `http://you:hunter2@${(await tunnel()).address}` }),
  ],
};

test.concurrent.for(Object.keys(NO_WAY))('%s gets a short error', async (name) => {
  const [cause, make] = NO_WAY[name];
  const content = await make();
  const env = content ? envFor(content) : { KUBECONFIG: join(folder(), 'config') };
  const { code, stdout, stderr } = await cluster.kplan(['plan', inputOf([configMap('a')]), '--stack', 'a'], { env });
  expect([code, stdout, stderr]).toEqual([1, '', expect.stringMatching(cause)]);
  expect(stderr).toMatch(/^error: .*\nhint: .*\n$/);
  expect(stderr).not.toContain('hunter2');
});

test.concurrent('64-bit integers, odd names and odd text round-trip, with legacy discovery', async () => {
  const proxy = await startProxy(cluster, ({ path, headers, forward }) => {
    if (/^\/apis?$/.test(path)) headers.accept = 'application/json';
    return forward();
  });
  const names = ['a:b c', 'what?#&=+', 'ünï,çødé', '...'];
  const text = 'del\x7f next\x85 line\u2028 bom\ufeff \uffff 😀 \0';
  const roles = names.map((name) => ({ apiVersion: 'rbac.authorization.k8s.io/v1', kind: 'Role', metadata: { name } }));
  const pod = '{restartPolicy: Never, containers: [{name: main, image: idle}]}';
  const big = `{apiVersion: v1, kind: PodTemplate, metadata: {name: big}, template: {spec: {terminationGracePeriodSeconds: 9007199254740993, ${pod.slice(1)}}}`;
  const input = [inputOf([...roles, configMap('odd', { text })]), folder({ 'big.yaml': big })];
  const stack = ['--stack', 'odd', '-n', namespace];
  const options = { env: proxy.env };
  await succeed(cluster, ['apply', ...input, ...stack, '--yes'], options);
  const liveRoles = async () =>
    JSON.parse(await cluster.kubectl(['get', 'roles', '-n', namespace, '-o', 'json'])).items;
  expect((await liveRoles()).map(({ metadata }) => metadata.name).sort()).toEqual(names.toSorted());
  expect((await cluster.get('configmap', 'odd', namespace)).data.text).toBe(text);
  expect(await cluster.kubectl(['get', '--raw', `/api/v1/namespaces/${namespace}/podtemplates/big`])).toContain(
    ':9007199254740993',
  );
  await succeed(cluster, ['plan', ...input, ...stack, '--detailed-exitcode'], options);
  await succeed(cluster, ['destroy', ...stack, '--yes'], options);
  expect(await liveRoles()).toEqual([]);
  await proxy.close();
});
