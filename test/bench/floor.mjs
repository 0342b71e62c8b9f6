// The least that any tool must do: `floor.mjs OBJECTS.json` sends each object as one apply request, 32 at a time,
// Namespaces first, with no plan, no order among the rest and no wait.
import { readFileSync } from 'node:fs';
import { Agent, request } from 'node:https';
import pMap from 'p-map';
import { parse } from 'yaml';

const { clusters, users } = parse(readFileSync(process.env.KUBECONFIG, 'utf8'));
const [{ cluster }, { user }] = [clusters[0], users[0]];
const agent = new Agent({ keepAlive: true, ca: Buffer.from(cluster['certificate-authority-data'], 'base64') });
const headers = { authorization: `Bearer ${user.token}`, 'content-type': 'application/apply-patch+yaml' };

function apply(object) {
  const { apiVersion, kind, metadata } = object;
  const scope = metadata.namespace ? `/namespaces/${metadata.namespace}` : '';
  const path = `/${apiVersion === 'v1' ? 'api' : 'apis'}/${apiVersion}${scope}/${kind.toLowerCase()}s/${metadata.name}`;
  return new Promise((resolve, reject) => {
    request(`${cluster.server}${path}?fieldManager=floor`, { method: 'PATCH', agent, headers }, (response) =>
      response
        .resume()
        .on('end', () =>
          response.statusCode < 300 ? resolve() : reject(new Error(`${path}: ${response.statusCode}`)),
        ),
    )
      .on('error', reject)
      .end(JSON.stringify(object));
  });
}

const objects = JSON.parse(readFileSync(process.argv[2], 'utf8'));
for (const first of [true, false]) {
  await pMap(
    objects.filter(({ kind }) => (kind === 'Namespace') === first),
    apply,
    { concurrency: 32 },
  );
}
agent.destroy();
