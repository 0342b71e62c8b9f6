import { describe, expect, test } from 'vitest';
import { apply, destroy, plan } from '../../src/index.js';
import { history } from '../../src/workflow/history.js';
import { rollback } from '../../src/workflow/rollback.js';
import { status } from '../../src/workflow/status.js';
import { fieldsOf, fullId } from '../support/short-objects.js';
import { objects, Project, warningsOf } from './project.js';

const version = (v, more = {}) => ({ 'ConfigMap/a': { data: { v } }, ...more });
const BACKUP = { 'Job/backup': { annotations: { 'kplan.dev/hook': 'pre-destroy' } } };

describe.each(['missing', 'garbled'])('a revision with a %s part', (damage) => {
  async function lose(project, stack, number) {
    const { input } = (await project.record(stack)).revisions[number - 1];
    const id = `Secret/kplan.${stack}.${input.digest}.0`;
    if (damage === 'missing') expect(project.cluster.objects.delete(fullId(id))).toBe(true);
    else project.cluster.edit(fieldsOf(id, { data: { part: btoa('garbled') } }));
  }

  async function withRevisions(count, lost, more = {}) {
    const project = new Project();
    for (let v = 1; v <= count; v++) await project.install({ app: version(`${v}`, more), db: objects('ConfigMap/db') });
    await lose(project, 'app', lost);
    return project;
  }

  test('blocks only a rollback to it', async () => {
    const project = await withRevisions(3, 2, objects('Job/seed'));
    for (const revision of [2, undefined]) {
      await expect(project.run(rollback, { stacks: ['app'], revision })).rejects.toMatchObject({
        diagnostics: [{ code: 'revision-lost', hint: expect.stringMatching(/go back to 1, 3$/) }],
      });
    }
    await project.succeed(rollback, { stacks: ['app'], revision: 1 });
    expect(project.live('ConfigMap/a').data).toEqual({ v: '1' });
  });

  test('lets other stacks plan, and status and history answer', async () => {
    const project = await withRevisions(1, 1);
    project.cluster.edit(fieldsOf('ConfigMap/a', { data: { v: 'edited' } }));
    expect(await project.run(plan, { stacks: ['db'] })).toMatchObject([{ steps: [{ action: 'keep' }] }]);
    expect(await project.run(status)).toMatchObject([
      { objects: [{ drift: 'unknown' }] },
      { objects: [{ drift: 'none' }] },
    ]);
    expect(await project.run(history, { stacks: ['app'] })).toMatchObject([{ revisions: [{ number: 1 }] }]);
  });

  test('is stored again by an apply with no changes', async () => {
    const project = await withRevisions(1, 1);
    await project.succeed(apply);
    expect((await project.record('app')).revisions).toHaveLength(1);
    await project.install({ app: version('2') });
    await project.succeed(rollback, { revision: 1 });
    expect(project.live('ConfigMap/a').data).toEqual({ v: '1' });
  });

  test('keeps only its own stack from going back after a failure', async () => {
    const project = await withRevisions(1, 1);
    project.cluster.jobs = 'fail';
    project.define({ app: version('2', objects('Job/app')), db: objects('ConfigMap/db', 'Job/db') });
    const said = [];
    await project.run(apply, {
      rollbackOnFailure: true,
      onEvent: ({ diagnostic }) => diagnostic && said.push(diagnostic.code),
    });
    expect([said, project.deleted()]).toEqual([['no-rollback', 'rolling-back'], ['Job/db']]);
  });

  test('is destroyed with a warning if it had no destroy hook', async () => {
    const project = await withRevisions(1, 1);
    expect(warningsOf(await project.succeed(destroy))).toMatchObject([{ code: 'revision-lost' }]);
    expect([...project.cluster.objects.keys()]).toEqual(['Namespace/default', 'Namespace/shop']);
  });

  test('needs --no-hooks if it had one, whatever a run with targets has seen since', async () => {
    const project = await withRevisions(1, 1, BACKUP);
    await project.install({ app: version('2') }, { targets: ['cm/a'] });
    await expect(project.run(destroy)).rejects.toMatchObject({ diagnostics: [{ code: 'revision-lost' }] });
    await project.succeed(destroy, { hooks: false });
    expect(project.deleted()).toEqual(['ConfigMap/a']);
  });

  test('is still known to be needed, and goes after the stack that needs it', async () => {
    const web = { 'Deployment/web': { container: { envFrom: [{ configMapRef: { name: 'a' } }] } } };
    const project = await new Project().install({ app: version('1'), web });
    await lose(project, 'app', 1);
    await project.succeed(apply, { stacks: ['web'] });
    await expect(project.run(destroy, { stacks: ['app'] })).rejects.toMatchObject({
      diagnostics: expect.arrayContaining([expect.objectContaining({ code: 'stack-needed' })]),
    });
    await project.succeed(destroy);
    expect(project.deleted()).toEqual(['Deployment/web', 'ConfigMap/a']);
  });
});
