// What the benchmark's scenarios share: a sandbox, a timed command, and a proxy that adds latency.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';

export const KPLAN = [process.execPath, fileURLToPath(new URL('../../dist/bin/kplan.js', import.meta.url))];

/** Linux keeps each process's peak; it is read until the process has gone. */
function peakMegabytes(pid) {
  try {
    return Number(/VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1] ?? 0) / 1024;
  } catch {
    return 0;
  }
}

/** Runs commands one after the other. Gives their total time and the largest peak memory. */
export async function timed(commands, env = process.env) {
  const began = performance.now();
  let megabytes = 0;
  for (const [file, ...args] of commands) {
    const child = spawn(file, args, { env, stdio: ['ignore', 'ignore', 'pipe'] });
    let errors = '';
    child.stderr.on('data', (text) => {
      errors += text;
    });
    const sampler = setInterval(() => {
      megabytes = Math.max(megabytes, peakMegabytes(child.pid));
    }, 25);
    const [code] = await once(child, 'close').finally(() => clearInterval(sampler));
    if (code !== 0) throw new Error(`${file} ${args.join(' ')} exited with ${code}:\n${errors.slice(-2000)}`);
  }
  return { seconds: (performance.now() - began) / 1000, megabytes };
}

/** Gives `body` a new sandbox, in which `measure` also counts the requests of the commands that it times. */
export async function inSandbox(body) {
  const dir = mkdtempSync(join(tmpdir(), 'kplan-bench-'));
  const kplan = (...args) => execFileSync(KPLAN[0], [KPLAN[1], 'sandbox', ...args, '--dir', dir], { stdio: 'pipe' });
  try {
    const sandbox = JSON.parse(kplan('up', '-o', 'json'));
    const env = { ...process.env, KUBECONFIG: sandbox.kubeconfig, KUBECACHEDIR: join(dir, 'kube-cache') };
    const measure = async (commands, kubeconfig = sandbox.kubeconfig) => {
      // The controllers are still busy for a moment after the start, and after each large change.
      await sleep(2000);
      const from = statSync(sandbox.auditLog).size;
      const result = await timed(commands, { ...env, KUBECONFIG: kubeconfig });
      const lines = readFileSync(sandbox.auditLog).subarray(from).toString().split('\n');
      return {
        ...result,
        requests: new Set(lines.map((line) => /"auditID":"([^"]+)"/.exec(line)?.[1]).filter(Boolean)).size,
      };
    };
    return await body({ ...sandbox, env, measure });
  } finally {
    kplan('down');
    rmSync(dir, { recursive: true, force: true });
  }
}

/** Gives `body` a kubeconfig whose server is a loopback relay that holds everything sent to it for `delayMs`. */
export async function withLatency({ server, kubeconfig, dir }, delayMs, body) {
  const sockets = new Set();
  const relay = createServer({ noDelay: true }, (client) => {
    const upstream = connect({ port: Number(new URL(server).port), host: '127.0.0.1', noDelay: true });
    client.on('data', (chunk) => setTimeout(() => upstream.write(chunk), delayMs));
    upstream.pipe(client);
    for (const [one, other] of [
      [client, upstream],
      [upstream, client],
    ]) {
      sockets.add(one);
      one.on('error', () => {}).on('close', () => other.destroy());
    }
  });
  await once(relay.listen(0, '127.0.0.1'), 'listening');
  const slow = join(dir, 'slow-kubeconfig');
  writeFileSync(slow, readFileSync(kubeconfig, 'utf8').replace(server, `https://127.0.0.1:${relay.address().port}`), {
    mode: 0o600,
  });
  try {
    return await body(slow);
  } finally {
    for (const socket of sockets) socket.destroy();
    relay.close();
  }
}
