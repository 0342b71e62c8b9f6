// The delete gate where a table cannot show it: lists that fail, and changes after the plan.
import { expect, test } from 'vitest';
import { apply } from '../../src/index.js';
import { ApiError } from '../../src/kube/api-error.js';
import { fieldsOf, fullId } from '../support/short-objects.js';
import { objects, Project } from './project.js';

async function pruningWithout(kind) {
  const project = await new Project().install({ app: objects('ConfigMap/a', 'ConfigMap/old') });
  const list = project.cluster.list.bind(project.cluster);
  project.cluster.list = (query) =>
    query.kind === kind ? Promise.reject(new ApiError(503, 'the server is overloaded')) : list(query);
  return project.define({ app: objects('ConfigMap/a') });
}

test('nothing is pruned while the server fails to list pods', async () => {
  const project = await pruningWithout('Pod');
  await expect(project.run(apply)).rejects.toThrow('overloaded');
  expect(project.deleted()).toEqual([]);
});

test('a custom kind whose list fails stops no prune', async () => {
  const project = await pruningWithout('Database');
  await project.succeed(apply);
  expect(project.deleted()).toEqual(['ConfigMap/old']);
});

test('a claim that a pod has come to mount since the plan is not replaced', async () => {
  const claim = (volumeMode) => ({ app: { 'PersistentVolumeClaim/data': { spec: { volumeMode } } } });
  const project = await new Project().install(claim('Filesystem'));
  const causes = [{ field: 'spec', message: 'is immutable' }];
  project.cluster.refusals.set(fullId('PersistentVolumeClaim/data'), new ApiError(422, 'is immutable', { causes }));
  const spec = { nodeName: 'node', volumes: [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }] };
  const errors: string[] = [];
  await project.define(claim('Block')).run(apply, {
    allowReplace: true,
    allowDataLoss: true,
    onPlan: () => project.cluster.edit(fieldsOf('Pod/theirs', { spec })),
    onEvent: ({ error }) => error && errors.push(error.message),
  });
  expect(errors).toEqual(['was not replaced: Pod/shop/theirs mounts it']);
  expect(project.deleted()).toEqual([]);
});
