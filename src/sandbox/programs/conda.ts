import { execFile } from 'node:child_process';
import type { System } from '../system.js';

export const CONDA_TOOLS = ['micromamba', 'mamba', 'conda'] as const;

/** Makes an environment at `prefix` from conda-forge alone, whatever channels the user has set. */
export function installWithConda(tool: string, prefix: string, version: string, env: System['env']): Promise<void> {
  const packages = [`kubernetes-server=${version}`, `kubernetes-client=${version}`, 'etcd'];
  const args = ['create', '--yes', '--quiet', '--prefix', prefix, '--override-channels', '--channel', 'conda-forge'];
  return new Promise((resolve, reject) => {
    execFile(tool, [...args, ...packages], { env, maxBuffer: 2 ** 26 }, (error, stdout, stderr) => {
      if (error) reject(new Error(`${stdout}${stderr}`.trim() || error.message));
      else resolve();
    }).stdin?.end();
  });
}
