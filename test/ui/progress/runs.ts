import { problem } from '../../../src/model/diagnostic.js';
import type { EventBody, RunEvent } from '../../../src/model/event.js';
import type { Diagnosis } from '../../../src/model/health.js';
import { type Action, type Link, type Plan, type Step, summarize } from '../../../src/model/plan.js';

export const START = Date.parse('2030-01-01T00:00:00Z');

export function step(resource: string, action: Action, level: number, extras: Partial<Step> = {}): Step {
  const phase = action === 'delete' ? 'delete' : 'apply';
  return { id: resource, resource, action, phase, level, changes: [], notes: [], after: [], ...extras };
}

export function link(id: string, reason: string, extras: Partial<Link> = {}): Link {
  return { step: id, rule: 'service', reason, strength: 'preferred', gate: 'ready', ...extras };
}

export function plan(steps: Step[], extras: Partial<Plan> = {}): Plan {
  const target = { context: 'kind-dev', server: 'https://127.0.0.1:6443' };
  return { stack: 'shop', operation: 'apply', ...target, steps, barriers: [], warnings: [], ...extras };
}

export const settings = step('ConfigMap/shop/settings', 'update', 1, {
  source: { file: 'settings.yaml', line: 1 },
  changes: [{ path: 'data.LOG_LEVEL', before: 'info', after: 'debug' }],
});
export const account = step('ServiceAccount/shop/web', 'keep', 1);
export const db = step('StatefulSet.apps/shop/db', 'create', 2, {
  source: { file: 'db.yaml', line: 3 },
  after: [link(settings.id, 'envFrom', { rule: 'reference' })],
});
export const migrate = step('Job.batch/shop/migrate', 'create', 3, { after: [link(db.id, 'env DB_HOST')] });
export const web = step('Deployment.apps/shop/web', 'create', 4, {
  after: [link(migrate.id, 'depends-on Job/migrate', { rule: 'depends-on', strength: 'required' })],
});
export const legacy = step('Service/shop/legacy', 'delete', 5, { notes: ['no longer in the input'] });
export const shop = plan([settings, account, db, migrate, web, legacy]);

export const crash: Diagnosis = {
  cause: 'crash-loop',
  message: 'container db exits with code 1',
  pod: 'db-0',
  container: 'db',
  events: ['BackOff: restarting failed container'],
  logs: ['starting', 'FATAL: no password'],
};
export const timeout = problem('timeout', 'not ready after 5m', { hint: 'fix the pod, then apply again' });

export function event(ms: number, body: EventBody, stack = 'shop'): RunEvent {
  return { ...body, at: new Date(START + ms).toISOString(), stack };
}

export function on(ms: number, of: Step, type: string, fields = {}, stack = 'shop'): RunEvent {
  const body = { type: `step.${type}`, step: of.id, resource: of.resource, action: of.action, ...fields };
  return event(ms, body as EventBody, stack);
}

export const started = event(0, { type: 'run.started', operation: 'apply', stepCount: 6 });

export function finished(ms: number, done: Step[], fields = {}): RunEvent {
  const totals = { durationMs: ms, summary: summarize(done), failed: 0, skipped: 0 };
  return event(ms, { type: 'run.finished', outcome: 'succeeded', ...totals, criticalPath: [], ...fields });
}

/** The run of `shop` up to the point where its database is waited for. */
export const untilDb = [
  started,
  on(0, settings, 'started'),
  on(0, account, 'started'),
  on(50, account, 'succeeded', { durationMs: 50 }),
  on(100, settings, 'succeeded', { durationMs: 100 }),
  on(100, db, 'started'),
  on(200, db, 'written'),
  on(200, db, 'waiting', { message: '0/1 ready' }),
];

const holdsUp = [migrate.resource, web.resource];
export const dbFails = [
  on(2000, db, 'diagnosed', { diagnosis: crash, holdsUp }),
  on(9000, db, 'failed', { durationMs: 8900, error: timeout, diagnosis: crash, holdsUp }),
  ...[migrate, web, legacy].map((skipped) => on(9000, skipped, 'skipped', { because: db.resource })),
  finished(9000, [settings, account], {
    outcome: 'failed',
    failed: 1,
    skipped: 3,
    criticalPath: [
      { stack: 'shop', step: settings.id, resource: settings.resource, action: 'update', durationMs: 100 },
      { stack: 'shop', step: db.id, resource: db.resource, action: 'create', durationMs: 8900 },
    ],
  }),
];
