#!/usr/bin/env node
// Runs `kplan watch --heal` under steady drift, prints its memory, sockets and repair times, and stops. Linux only.
// Usage: soak KPLAN_JS [MINUTES] [OBJECTS]
// It starts a sandbox of its own, and removes it. Once a second it edits a ConfigMap or, every fifth time, deletes a
// Secret, with kubectl. A repair's time runs from the server's receipt of that request to its receipt of kplan's
// write, both read from the audit log.
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readdirSync, readFileSync, readlinkSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';

const [program, minutes = 10, objects = 2000] = process.argv.slice(2);
if (!program || !(minutes > 0) || !(objects >= 200)) {
  console.error('usage: soak KPLAN_JS [MINUTES] [OBJECTS]');
  process.exit(2);
}
const kplan = resolve(program);
const dir = mkdtempSync(join(tmpdir(), 'kplan-soak-'));
const run = async (file, args) => (await promisify(execFile)(file, args, { maxBuffer: 2 ** 28 })).stdout;
const node = (...args) => run(process.execPath, args);
const quantile = (values, share) => values.toSorted((a, b) => a - b)[Math.floor((values.length - 1) * share)];
let stopped = false;
for (const name of ['SIGINT', 'SIGTERM']) process.on(name, () => (stopped = true));

function sample(pid) {
  const isSocket = (fd) => {
    try {
      return readlinkSync(`/proc/${pid}/fd/${fd}`).startsWith('socket:');
    } catch {
      return false;
    }
  };
  const kib = Number(/VmRSS:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1]);
  // Node gives a child sockets for its standard streams.
  const sockets = readdirSync(`/proc/${pid}/fd`).filter((fd) => fd > 2 && isSocket(fd)).length;
  return { mib: Math.round(kib / 1024), sockets };
}

/** The kernel counts it in hundredths of a second. */
function processorMs(pid) {
  const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1].split(' ');
  return (Number(fields[11]) + Number(fields[12])) * 10;
}

function repairTimes(auditLog, since) {
  const broken = new Map();
  const times = [];
  for (const line of readFileSync(auditLog, 'utf8').split('\n').filter(Boolean)) {
    const { verb, userAgent, objectRef, requestURI, requestReceivedTimestamp, responseStatus } = JSON.parse(line);
    const at = Date.parse(requestReceivedTimestamp);
    if (at < since || !['patch', 'delete'].includes(verb) || /dryRun/.test(requestURI)) continue;
    if (!(responseStatus?.code < 300)) continue;
    const key = `${objectRef.resource}/${objectRef.namespace}/${objectRef.name}`;
    if (userAgent.startsWith('kubectl')) broken.set(key, at);
    else if (broken.has(key)) {
      times.push(at - broken.get(key));
      broken.delete(key);
    }
  }
  return { times, unrepaired: broken.size };
}

async function soak(sandbox, watcher) {
  let synced = false;
  let failures = 0;
  createInterface({ input: watcher.stdout }).on('line', (line) => {
    const { type } = JSON.parse(line);
    synced ||= type === 'watch.synced';
    if (type === 'watch.retrying') failures++;
  });
  for (let waited = 0; !synced; waited++) {
    if (stopped || waited > 600 || watcher.exitCode !== null) throw new Error('the stack was never installed');
    await sleep(1000);
  }
  const kubectl = (...args) => run(sandbox.kubectl, ['--kubeconfig', sandbox.kubeconfig, ...args]);
  const began = Date.now();
  const usedBefore = processorMs(watcher.pid);
  const drifts = [];
  let samples = [];
  console.log('minute  resident MiB (least, median, most)  sockets (least, most)');
  for (let second = 1; second <= minutes * 60 && !stopped; second++) {
    const item = (second * 37) % Math.floor(objects / 5);
    const [name, namespace] = [`item-${item % 40 === 0 ? item + 1 : item}`, `soak-${Math.floor(item / 40)}`];
    const edit = ['patch', 'configmap', name, '-p', `{"data":{"key-0":"${second}"}}`];
    const args = second % 5 === 0 ? ['delete', 'secret', name, '--wait=false'] : edit;
    drifts.push(kubectl('-n', namespace, ...args).catch((error) => console.error(error.message)));
    await sleep(began + second * 1000 - Date.now());
    samples.push(sample(watcher.pid));
    if (second % 60 > 0) continue;
    const [mib, sockets] = [samples.map((one) => one.mib), samples.map((one) => one.sockets)];
    const spread = (values, shares) => shares.map((share) => quantile(values, share)).join(', ');
    console.log(`${String(second / 60).padEnd(8)}${spread(mib, [0, 0.5, 1]).padEnd(36)}${spread(sockets, [0, 1])}`);
    samples = [];
  }
  await Promise.all(drifts);
  await sleep(10_000);
  const { times, unrepaired } = repairTimes(sandbox.auditLog, began);
  const [median, slow, slowest] = [0.5, 0.95, 1].map((share) => quantile(times, share));
  console.log(`${times.length} repaired, ${unrepaired} not, ${failures} failed attempts`);
  console.log(`repair: median ${median} ms, 95th percentile ${slow} ms, slowest ${slowest} ms`);
  console.log(
    `processor time for each repair: ${Math.round((processorMs(watcher.pid) - usedBefore) / times.length)} ms`,
  );
  console.log(`load average at the end: ${readFileSync('/proc/loadavg', 'utf8').split(' ', 3).join(' ')}`);
  if (unrepaired > 0) process.exitCode = 1;
}

try {
  const input = join(dir, 'stack.yaml');
  writeFileSync(input, await node(join(import.meta.dirname, 'generate.mjs'), 'wide', String(objects), 'soak'));
  const sandbox = JSON.parse(await node(kplan, 'sandbox', 'up', '--dir', join(dir, 'sandbox'), '-o', 'json'));
  const args = ['watch', input, '--stack', 'soak', '--heal', '--yes', '-o', 'json', '--kubeconfig', sandbox.kubeconfig];
  const watcher = spawn(process.execPath, [kplan, ...args], { stdio: ['ignore', 'pipe', 'inherit'] });
  const closed = once(watcher, 'close');
  await soak(sandbox, watcher).finally(() => watcher.kill() && closed);
} finally {
  await node(kplan, 'sandbox', 'down', '--dir', join(dir, 'sandbox'));
  rmSync(dir, { recursive: true, force: true });
}
