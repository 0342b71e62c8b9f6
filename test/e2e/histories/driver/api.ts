import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { Agent, request } from 'node:https';
import { text } from 'node:stream/consumers';
import { parse } from 'yaml';
import type { Cluster } from '../../support/harness.js';
import { apiVersionOf, KINDS, type Ref } from '../generator/objects.js';

export type Api = ReturnType<typeof apiOf>;

/** With an empty name, the path of the list. */
export function pathOf(ref: Ref): string {
  const scope = ref.namespace ? ['namespaces', ref.namespace] : [];
  const parts = [ref.group ? 'apis' : 'api', apiVersionOf(ref), ...scope, KINDS[ref.kind].plural, ref.name];
  return `/${parts.filter(Boolean).join('/')}`;
}

/** The test's own requests. A kubectl for each would cost more than the runs do. */
export function apiOf(cluster: Cluster) {
  const { clusters, users } = parse(readFileSync(cluster.kubeconfig, 'utf8'));
  const ca = Buffer.from(clusters[0].cluster['certificate-authority-data'], 'base64');
  const agent = new Agent({ keepAlive: true, ca });

  /** Undefined if the object, its kind or its Namespace is gone or going. */
  async function send(method: string, path: string, body?: object) {
    const headers = {
      authorization: `Bearer ${users[0].user.token}`,
      'content-type': method === 'PATCH' ? 'application/merge-patch+json' : 'application/json',
      'user-agent': 'by-hand',
    };
    const outgoing = request(cluster.server + path, { method, headers, agent }).end(body && JSON.stringify(body));
    const [response] = await once(outgoing, 'response');
    const reply = await text(response);
    if (response.statusCode < 300) return JSON.parse(reply);
    if (response.statusCode === 404 || /terminat/i.test(reply)) return undefined;
    throw new Error(`${method} ${path} gave ${response.statusCode}: ${reply}`);
  }

  return {
    get: (ref: Ref) => send('GET', pathOf(ref)),
    create: (ref: Ref, body: object) => send('POST', pathOf({ ...ref, name: '' }), body),
    patch: (ref: Ref, body: object, manager: string) => send('PATCH', `${pathOf(ref)}?fieldManager=${manager}`, body),
    delete: (ref: Ref) => send('DELETE', pathOf(ref)),
    close: () => agent.destroy(),
  };
}
