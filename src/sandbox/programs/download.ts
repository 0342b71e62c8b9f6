import { createHash } from 'node:crypto';
import { createReadStream, createWriteStream } from 'node:fs';
import { chmod, mkdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { startTrace } from '../../base/trace.js';
import { messageOf } from '../../model/diagnostic.js';
import { PROGRAMS, parseVersion } from './catalog.js';
import { runProgram } from './run.js';

/** The base URLs of the two projects' releases. */
export interface Releases {
  readonly kubernetes: string;
  readonly etcd: string;
}

export const OFFICIAL_RELEASES: Releases = {
  kubernetes: 'https://dl.k8s.io/release',
  etcd: 'https://github.com/etcd-io/etcd/releases/download',
};

interface Build {
  readonly version: string;
  /** As Node names them. */
  readonly os: string;
  readonly arch: string;
}

const ETCD_VERSION = 'v3.5.21';
const GO_ARCHITECTURES: Readonly<Record<string, string>> = {
  x64: 'amd64',
  arm64: 'arm64',
  ppc64: 'ppc64le',
  s390x: 's390x',
};

async function open(url: string): Promise<Response> {
  const traceAs = startTrace({ type: 'request', method: 'GET', url });
  const reply = await fetch(url).catch((error) => {
    const cause = messageOf(error.cause ?? error);
    traceAs(`no reply: ${cause}`);
    throw new Error(`cannot reach ${url}: ${cause}`);
  });
  traceAs(`${reply.status}`);
  if (reply.ok) return reply;
  await reply.body?.cancel();
  throw new Error(`${url} answered ${reply.status}`);
}

/** Saves `url` as `path`. `sums` has lines of a digest and a file name, or a bare digest. */
async function fetchVerified(url: string, sums: string, path: string): Promise<void> {
  const rows = (await (await open(sums)).text()).split('\n').map((line) => line.trim().split(/\s+\*?/));
  const expected = rows.find(([digest, name]) => digest && (!name || url.endsWith(`/${name}`)))?.[0];
  if (!expected) throw new Error(`${sums} has no checksum for ${url}`);
  await pipeline((await open(url)).body ?? [], createWriteStream(path, { mode: 0o600 }));
  const hash = createHash('sha256');
  for await (const chunk of createReadStream(path)) hash.update(chunk);
  if (hash.digest('hex') === expected.toLowerCase()) return;
  await rm(path);
  throw new Error(`${url} does not match its published checksum`);
}

/** Puts the programs in `bin`. Nothing is unpacked or made executable before its checksum is verified. */
export async function downloadReleases(bin: string, build: Build, releases: Releases): Promise<void> {
  const arch = GO_ARCHITECTURES[build.arch];
  if (build.os !== 'linux' || !arch) {
    throw new Error(`Kubernetes publishes no servers for ${build.os} on ${build.arch}`);
  }
  const version =
    build.version.split('.').length === 3
      ? build.version
      : parseVersion((await (await open(`${releases.kubernetes}/stable-${build.version}.txt`)).text()).trim());
  await mkdir(bin, { recursive: true });
  for (const name of PROGRAMS.filter((program) => program !== 'etcd')) {
    const url = `${releases.kubernetes}/v${version}/bin/linux/${arch}/${name}`;
    await fetchVerified(url, `${url}.sha256`, join(bin, name));
    await chmod(join(bin, name), 0o755);
  }
  const release = `${releases.etcd}/${ETCD_VERSION}`;
  const folder = `etcd-${ETCD_VERSION}-linux-${arch}`;
  const archive = join(bin, 'etcd.tar.gz');
  await fetchVerified(`${release}/${folder}.tar.gz`, `${release}/SHA256SUMS`, archive);
  const args = ['-xzf', archive, '-C', bin, '--no-same-owner', '--strip-components=1', `${folder}/etcd`];
  await runProgram('tar', args);
  await rm(archive);
}
