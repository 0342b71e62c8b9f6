import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';

const OCI_MANIFEST = 'application/vnd.oci.image.manifest.v1+json';

/**
 * Serves versions of one chart on loopback, as a chart repository at `url` and as an OCI registry at `oci`. `folders`
 * has the chart's folder for each version; the archives are left in those folders' parents.
 */
export async function serveChart(name: string, folders: Record<string, string>) {
  const routes = new Map<string, { body: Buffer; type: string; digest: string }>();
  const serve = (path: string | undefined, content: string | Buffer, type = 'application/json') => {
    const body = Buffer.from(content);
    const digest = `sha256:${createHash('sha256').update(body).digest('hex')}`;
    for (const at of [path, `/v2/charts/${name}/${type === OCI_MANIFEST ? 'manifests' : 'blobs'}/${digest}`]) {
      routes.set(at, { body, type, digest });
    }
    return { mediaType: type, digest, size: body.length };
  };
  const entries = Object.entries(folders).map(([version, folder]) => {
    const [file, destination] = [`${name}-${version}.tgz`, join(folder, '..')];
    execFileSync('helm', ['package', folder, `--version=${version}`, `--destination=${destination}`]);
    const entry = { apiVersion: 'v2', name, version };
    const archive = readFileSync(join(destination, file));
    const layers = [serve(`/${file}`, archive, 'application/vnd.cncf.helm.chart.content.v1.tar+gzip')];
    const config = serve(undefined, JSON.stringify(entry), 'application/vnd.cncf.helm.config.v1+json');
    const manifest = { schemaVersion: 2, mediaType: OCI_MANIFEST, config, layers };
    serve(`/v2/charts/${name}/manifests/${version}`, JSON.stringify(manifest), OCI_MANIFEST);
    return { ...entry, urls: [file] };
  });
  serve('/index.yaml', JSON.stringify({ apiVersion: 'v1', entries: { [name]: entries } }));
  serve(`/v2/charts/${name}/tags/list`, JSON.stringify({ name, tags: Object.keys(folders) }));
  serve('/v2/', '{}');

  const requests: string[] = [];
  const server = createServer((request, response) => {
    requests.push(request.url);
    const found = routes.get(request.url.split('?')[0]);
    if (!found) return response.writeHead(404).end();
    const { body, type, digest } = found;
    response.writeHead(200, { 'content-type': type, 'content-length': body.length, 'docker-content-digest': digest });
    response.end(body);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const address = `127.0.0.1:${(server.address() as { port: number }).port}`;
  return { url: `http://${address}`, oci: `oci://${address}/charts`, requests, close: () => void server.close() };
}
