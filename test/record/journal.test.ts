import { randomBytes } from 'node:crypto';
import { describe, expect, test } from 'vitest';
import { withValue } from '../../src/base/json.js';
import { addressOf } from '../../src/kube/objects.js';
import { passingFaults } from '../../src/kube/retry.js';
import type { Work } from '../../src/model/work.js';
import { secretAddress } from '../../src/record/blobs.js';
import { newRecord } from '../../src/record/format.js';
import { RecordJournal } from '../../src/record/journal.js';
import { acquireLock, breakLock, lockAddress, lockHolder } from '../../src/record/lock.js';
import { blobsOf, readInput, readRecord } from '../../src/record/store.js';
import { Memory } from './memory.js';

const stack = { name: 'shop', namespace: 'home' };
const policy = passingFaults(30_000);
const HELD = {
  lost: new AbortController().signal,
  isHeld: async () => true,
  vacate: async () => {},
  release: async () => {},
};
/** It does not compress, so a record with it needs two parts. */
const BULK = randomBytes(800_000).toString('base64');

async function open(memory: Memory, operation: 'apply' | 'destroy', input = '', bulk = '', lock = HELD) {
  const stored = await readRecord(memory.cluster, stack);
  const entries = [{ id: 'ConfigMap/shop/a', apiVersion: 'v1', pending: true, applied: input + bulk }];
  const nextRecord = { ...(stored?.record ?? newRecord()), entries, hooks: { input, done: [], settled: false } };
  const plan = { operation, steps: [{ action: 'create' }] };
  const work = { stack, plan, nextRecord, manifests: { a: { input } }, recordVersion: stored?.version };
  return new RecordJournal(memory.cluster, work as unknown as Work, stored, lock, policy);
}

async function run(...args: Parameters<typeof open>) {
  const journal = await open(...args);
  await journal.begin({ by: 'test' });
  journal.update('ConfigMap/shop/a', { pending: undefined });
  await journal.flush();
  await journal.finish('succeeded');
}

/** Reads the record and every revision, and gives the number of Secrets that they do not need. */
async function litter(memory: Memory) {
  const stored = await readRecord(memory.cluster, stack);
  if (!stored) return memory.secrets().length;
  for (const { input } of stored.record.revisions)
    if (input && !(await readInput(memory.cluster, stack, input))) throw new Error('a revision is damaged');
  const parts = new Map(blobsOf(stored).map(({ digest, parts }) => [digest, parts]));
  return [...parts.values()].reduce((left, count) => left - count, memory.secrets().length - 1);
}

describe.for([
  ['small', ''],
  ['split', BULK],
])('a %s record', ([, bulk]) => {
  test.for(['install', 'apply', 'destroy'] as const)('is whole after a kill at each write of an %s', async (what) => {
    const installed = new Memory();
    if (what !== 'install') await run(installed, 'apply', 'old', bulk);
    for (let lives = 0, killed = true; killed; lives++) {
      const memory = Object.assign(new Memory(installed.secrets()), { lives });
      const attempt = run(memory, what === 'destroy' ? what : 'apply', 'new', bulk);
      killed = await attempt.then(
        () => false,
        (error) => error.message === 'killed' || Promise.reject(error),
      );
      memory.lives = Number.POSITIVE_INFINITY;
      const left = await litter(memory);
      const record = (await readRecord(memory.cluster, stack))?.record;
      if (!killed) expect(left).toBe(0);
      if (record?.entries.length) expect(['old', 'new']).toContain(record.entries[0]?.applied?.slice(0, 3));
      else if (record) expect([record.installed, record.hooks]).toEqual([false, undefined]);
      await run(memory, 'destroy');
      expect(memory.secrets()).toEqual([]);
    }
  });

  test.for([{ listable: false }, { losesReplies: true }])('leaves no part behind with %j', async (trouble) => {
    const memory = Object.assign(new Memory(), trouble);
    await run(memory, 'apply', 'one', bulk);
    expect(await litter(memory)).toBe(0);
    await run(memory, 'destroy', '', bulk);
    expect(memory.secrets()).toEqual([]);
  });
});

test.for([true, false])("an old revision's manifests go with it (may list: %s)", async (listable) => {
  const memory = Object.assign(new Memory(), { listable });
  for (let turn = 0; turn < 13; turn++) await run(memory, 'apply', `input ${turn}`);
  expect(await litter(memory)).toBe(0);
  expect(memory.secrets()).toHaveLength(11);
});

test('a run that has been overtaken neither writes the record nor sweeps its parts', async () => {
  const memory = new Memory();
  const overtaken = await open(memory, 'apply', 'first', '', { ...HELD, isHeld: async () => false });
  await overtaken.begin({ by: 'test' });
  await overtaken.finish('failed');
  await run(memory, 'apply', 'second');
  const secrets = memory.secrets();
  await overtaken.finish('failed');
  overtaken.remove('ConfigMap/shop/a');
  await expect(overtaken.flush()).rejects.toThrow('changed by someone else');
  expect(memory.secrets()).toEqual(secrets);
});

test('a flush fails once the lock is lost, so that nothing builds on it', async () => {
  const journal = await open(new Memory(), 'apply', '', '', { ...HELD, lost: AbortSignal.abort(new Error('lost')) });
  await expect(journal.flush()).rejects.toThrow('lost');
});

test("others' marks on the head are kept, also if they come during a run", async () => {
  const memory = new Memory();
  const journal = await open(memory, 'apply');
  await journal.begin({ by: 'test' });
  const head = (await memory.get(secretAddress(stack))) ?? {};
  await memory.write({ verb: 'update', manifest: withValue(head, ['metadata', 'finalizers'], ['backup']) });
  await journal.finish('succeeded');
  expect(await memory.get(secretAddress(stack))).toMatchObject({ metadata: { finalizers: ['backup'] } });
  expect((await readRecord(memory.cluster, stack))?.record.installed).toBe(true);
});

test('a part that someone deleted is reported, and is put back by the next run with that input', async () => {
  const memory = new Memory();
  await run(memory, 'apply', 'same');
  memory.objects.delete(`Secret/${addressOf(memory.secrets()[1] ?? {}).name}`);
  await expect(litter(memory)).rejects.toThrow('is damaged');
  await run(memory, 'apply', 'same');
  expect(await litter(memory)).toBe(0);
});

describe('the lock', () => {
  const address = lockAddress(stack);
  const acquire = (memory: Memory, name: string) =>
    acquireLock(memory.cluster, address, name, { timeoutMs: 0 }, policy);

  test('is taken and released although every reply is lost', async () => {
    const memory = Object.assign(new Memory(), { losesReplies: true });
    const lock = await acquire(memory, 'one');
    expect((await lockHolder(memory.cluster, address))?.name).toBe('one');
    await lock.release();
    expect(memory.objects.size).toBe(0);
  });

  test('is released although someone has labelled it', async () => {
    const memory = new Memory();
    const lock = await acquire(memory, 'one');
    const manifest = withValue((await memory.get(address)) ?? {}, ['metadata', 'labels'], { a: 'b' });
    await memory.write({ verb: 'update', manifest });
    await lock.release();
    expect(memory.objects.size).toBe(0);
  });

  test("passes on once it has expired, and its old holder cannot release the new one's", async () => {
    const memory = new Memory();
    const old = await acquire(memory, 'one');
    expect(await breakLock(memory.cluster, address, 'if expired')).toBeUndefined();
    memory.clockMs = 30_000;
    const next = await acquire(memory, 'two');
    expect([await old.isHeld(), await next.isHeld()]).toEqual([false, true]);
    await old.release();
    expect((await lockHolder(memory.cluster, address))?.name).toBe('two');
    await next.release();
  });
});
