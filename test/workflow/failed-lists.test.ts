// What the delete gate makes of a list that the server fails to give.
import { expect, test } from 'vitest';
import { apply } from '../../src/index.js';
import { ApiError } from '../../src/kube/api-error.js';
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
