import { expect, test } from 'vitest';
import { sharedCluster } from './support/harness.js';

test('the audit log has what a user did', async () => {
  const cluster = sharedCluster();
  const mark = cluster.auditMark();
  await cluster.namespace('sandbox-audit');
  expect(cluster.auditSince(mark)).toContainEqual(expect.objectContaining({ verb: 'create', name: 'sandbox-audit' }));
});
