import { once } from 'node:events';
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { arch } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { textAt } from '../base/json.js';
import { type Diagnostic, KplanError, messageOf, problem } from '../model/diagnostic.js';
import { type Api, connect } from './api.js';
import {
  apiServerArguments,
  controllerManagerArguments,
  ETCD_SOCKET,
  etcdArguments,
  TUNNEL_SOCKET,
  writeApiServerFiles,
} from './control-plane.js';
import { type Credentials, createCredentials, writeKubeconfigs } from './credentials.js';
import { type Layout, layoutOf, readState, type System, writePrivate } from './layout.js';
import { startInformers } from './node/context.js';
import { startNode } from './node/index.js';
import { openTunnel } from './node/tunnel.js';
import { type StartedProcess, start, startProblem } from './processes.js';
import type { Programs, ServerName } from './programs/catalog.js';

/** What the supervisor tells `up`. */
export type StartResult =
  { readonly server: string; readonly version: string } | { readonly diagnostics: readonly Diagnostic[] };

/** Starts a program and waits until `isReady` holds. From then on the program is started again whenever it dies. */
type Launch = (name: ServerName, args: readonly string[], isReady: () => Promise<unknown>) => Promise<void>;

const START_TIMEOUT_MS = 120_000;
const PORT_ATTEMPTS = 5;

async function freePort(): Promise<number> {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

function launcher(
  layout: Layout,
  programs: Programs,
  running: Map<ServerName, StartedProcess>,
  system: System,
  stop: AbortSignal,
): Launch {
  // Nothing else is passed on: proxy settings and ETCD_* variables would change what the programs do.
  const { PATH, HOME, GOGC } = system.env;
  const env = { PATH, HOME, GOGC, ETCD_UNSUPPORTED_ARCH: arch() === 'arm64' ? 'arm64' : '' };
  return async (name, args, isReady) => {
    const run = (): StartedProcess => {
      stop.throwIfAborted();
      const started = start(layout, { name, file: programs[name], args, env });
      running.set(name, started);
      return started;
    };
    let current = run();
    const deadline = Date.now() + START_TIMEOUT_MS;
    const probe = (): Promise<unknown> => Promise.race([isReady().catch(() => false), current.ended]);
    while (!(await probe())) {
      if (current.hasEnded()) throw new KplanError([startProblem(layout, name, 'stopped while starting')]);
      if (Date.now() > deadline) throw new KplanError([startProblem(layout, name, 'did not start in time')]);
      await sleep(50, undefined, { signal: stop });
    }
    const keepAlive = async (): Promise<never> => {
      for (;;) {
        await current.ended;
        await sleep(250, undefined, { signal: stop });
        system.report(`${name} stopped; starting it again`);
        current = run();
      }
    };
    keepAlive().catch((error) => stop.aborted || system.report(`cannot restart ${name}: ${messageOf(error)}`));
  };
}

async function startApiServer(layout: Layout, credentials: Credentials, launch: Launch): Promise<[string, Api]> {
  writeApiServerFiles(layout);
  for (let attempt = 1; ; attempt++) {
    const port = await freePort();
    const server = `https://127.0.0.1:${port}`;
    const api = connect(server, credentials.authority, credentials.tokens.node);
    try {
      await launch('kube-apiserver', apiServerArguments(layout, port), () => api.get('/readyz'));
      return [server, api];
    } catch (error) {
      // Someone else can take the port between `freePort` and the server's start.
      const log = layout.log('kube-apiserver');
      if (attempt === PORT_ATTEMPTS || !readFileSync(log, 'utf8').includes('address already in use')) throw error;
      rmSync(log);
    }
  }
}

async function boot(layout: Layout, etcd: string, launch: Launch, system: System): Promise<StartResult> {
  const [credentials, tunnel] = await Promise.all([
    createCredentials(layout),
    openTunnel(TUNNEL_SOCKET),
    launch('etcd', etcdArguments(etcd), async () => existsSync(layout.runFile(ETCD_SOCKET))),
  ]);
  const [server, api] = await startApiServer(layout, credentials, launch);
  writeKubeconfigs(layout, server, credentials);
  const version = textAt(await api.get('/version'), 'gitVersion') ?? 'unknown';
  await Promise.all([
    launch('kube-controller-manager', controllerManagerArguments(), () =>
      api.get('/api/v1/namespaces/default/serviceaccounts/default'),
    ),
    startNode(startInformers(api, system.report), tunnel, version, credentials.serving),
  ]);
  return { server, version };
}

/**
 * Runs a sandbox's programs and its simulated node until `stop` fires or the sandbox's folder is removed. The caller
 * must be in the sandbox's `run` folder, and must exit when this returns.
 */
export async function supervise(dir: string, system: System, stop: AbortSignal): Promise<void> {
  const layout = layoutOf(dir);
  const running = new Map<ServerName, StartedProcess>();
  const ending = new AbortController();
  stop.addEventListener('abort', () => ending.abort());
  try {
    const programs = readState<Programs>(layout.programs) as Programs;
    const launch = launcher(layout, programs, running, system, ending.signal);
    writePrivate(layout.outcome, await boot(layout, programs.etcd, launch, system));
    while (existsSync(layout.marker)) await sleep(2000, undefined, { signal: stop });
  } catch (error) {
    if (stop.aborted) return;
    const diagnostics =
      error instanceof KplanError
        ? error.diagnostics
        : [problem('sandbox-start', `the sandbox did not start: ${messageOf(error)}`, { hint: `see ${layout.run}` })];
    writePrivate(layout.outcome, { diagnostics });
  } finally {
    ending.abort();
    // The data is thrown away, and after SIGTERM an API server waits up to a minute for its watchers.
    for (const { child } of running.values()) child.kill('SIGKILL');
    await Promise.all([...running.values()].map(({ ended }) => ended));
  }
}
