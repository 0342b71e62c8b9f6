import { mkdirSync, mkdtempSync, readdirSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import type { TestProject } from 'vitest/node';
import type { Sandbox } from '../../../src/sandbox/lifecycle.js';
import { mustRun } from './run.js';
import { sandboxDown, sandboxUp } from './sandboxes.js';

declare module 'vitest' {
  interface ProvidedContext {
    e2e: { bin: string; scratch: string; sandboxes: string; shared: Sandbox };
  }
}

/** Builds the CLI and starts the shared sandbox. The teardown also stops any that a failed test left running. */
export default async function setup(project: TestProject) {
  const scratch = realpathSync(mkdtempSync(join(tmpdir(), 'kplan-e2e-')));
  const bin = join(scratch, 'cli', 'kplan.js');
  const sandboxes = join(scratch, 'sandboxes');
  mkdirSync(sandboxes);
  const teardown = async () => {
    await Promise.allSettled(readdirSync(sandboxes).map((name) => sandboxDown(bin, join(sandboxes, name))));
    rmSync(scratch, { recursive: true, force: true });
  };
  try {
    const build = resolve(import.meta.dirname, '../../../.config/build.mjs');
    await mustRun(process.execPath, [build, '--cli', join(scratch, 'cli')], { env: process.env });
    const shared = await sandboxUp(bin, process.env.KPLAN_TEST_SANDBOX || join(sandboxes, 'shared'));
    project.provide('e2e', { bin, scratch, sandboxes, shared });
  } catch (error) {
    await teardown();
    throw error;
  }
  return teardown;
}
