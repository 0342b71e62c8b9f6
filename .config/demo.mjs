// `npm run demo`: starts a sandbox, shows plan, apply and destroy of an example, and stops the sandbox again.
import { execFileSync, spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const EXAMPLE = 'examples/three-tiers';
const root = fileURLToPath(new URL('..', import.meta.url));
const bin = join(root, 'dist/bin/kplan.js');
const dir = mkdtempSync(join(tmpdir(), 'kplan-demo-'));

// Ctrl-C reaches the command that is running; this script stays to stop the sandbox.
process.on('SIGINT', () => {});

try {
  console.log('$ kplan sandbox up');
  const up = execFileSync(process.execPath, [bin, 'sandbox', 'up', '--dir', dir, '-o', 'json'], {
    stdio: ['ignore', 'pipe', 2],
  });
  const env = { ...process.env, KUBECONFIG: JSON.parse(up).kubeconfig };
  for (const command of [`plan ${EXAMPLE}`, `apply ${EXAMPLE} --yes`, `plan ${EXAMPLE}`, `destroy ${EXAMPLE} --yes`]) {
    console.log(`\n$ kplan ${command}`);
    const { status } = spawnSync(process.execPath, [bin, ...command.split(' ')], { cwd: root, env, stdio: 'inherit' });
    process.exitCode = status ?? 1;
    if (status !== 0) break;
  }
} catch {
  // `sandbox up` has said why.
  process.exitCode = 1;
} finally {
  console.log('\n$ kplan sandbox down');
  spawnSync(process.execPath, [bin, 'sandbox', 'down', '--dir', dir], { stdio: 'inherit' });
  rmSync(dir, { recursive: true, force: true });
}
