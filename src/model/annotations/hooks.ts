import type { Hook, HookTrigger } from '../intent.js';
import { chooseEach, merge, type Reader } from './reading.js';

/** `skip` is a hook that kplan never runs; `ordinary` is one that the graph makes needless. */
type Meaning = HookTrigger | 'skip' | 'ordinary';

export const OWN_HOOKS: Readonly<Record<string, Meaning>> = {
  'pre-apply': { phase: 'pre-apply' },
  'post-apply': { phase: 'post-apply' },
  'pre-destroy': { phase: 'pre-destroy' },
  'post-destroy': { phase: 'post-destroy' },
  'on-failure': { phase: 'on-failure' },
};

export const ARGO_HOOKS: Readonly<Record<string, Meaning>> = {
  PreSync: { phase: 'pre-apply' },
  Sync: { phase: 'sync' },
  PostSync: { phase: 'post-apply' },
  SyncFail: { phase: 'on-failure' },
  PreDelete: { phase: 'pre-destroy' },
  PostDelete: { phase: 'post-destroy' },
  Skip: 'skip',
};

export const HELM_HOOKS: Readonly<Record<string, Meaning>> = {
  'pre-install': { phase: 'pre-apply', occasion: 'install' },
  'pre-upgrade': { phase: 'pre-apply', occasion: 'upgrade' },
  'pre-rollback': { phase: 'pre-apply', occasion: 'rollback' },
  'pre-delete': { phase: 'pre-destroy' },
  'post-install': { phase: 'post-apply', occasion: 'install' },
  'post-upgrade': { phase: 'post-apply', occasion: 'upgrade' },
  'post-rollback': { phase: 'post-apply', occasion: 'rollback' },
  'post-delete': { phase: 'post-destroy' },
  test: 'skip',
  'test-success': 'skip',
  'test-failure': 'skip',
  'crd-install': 'ordinary',
};

/** Reads a list of hooks, unless the object also has one of the keys in `yieldsTo`. */
export function hooks(
  meanings: Readonly<Record<string, Meaning>>,
  { serial = false, yieldsTo = [] }: { serial?: boolean; yieldsTo?: readonly string[] } = {},
): Reader {
  return (reading) => {
    if (yieldsTo.some(reading.has)) return;
    const chosen = new Set(chooseEach(reading, meanings));
    const triggers = [...chosen].filter((meaning) => typeof meaning === 'object');
    if (triggers.length > 0) reading.draft.hook = { triggers, serial, cleanUp: ['before-creation'] };
    else if (chosen.has('skip')) merge(reading.draft, { mode: 'skip' });
  };
}

export function cleanUp(meanings: Readonly<Record<string, Hook['cleanUp'][number]>>): Reader {
  return (reading) => {
    reading.draft.cleanUp = [...new Set([...reading.draft.cleanUp, ...chooseEach(reading, meanings)])];
  };
}
