import { expect, test } from 'vitest';
import { allowances } from '../../src/execute/allowance.js';
import { ApiError, faultOf } from '../../src/kube/api-error.js';

const RUNS = {
  nothing: [],
  'its Namespace': [{ action: 'create', resource: 'Namespace/shop' }],
  'another Namespace': [{ action: 'create', resource: 'Namespace/other' }],
  'a binding': [{ action: 'create', resource: 'RoleBinding.rbac.authorization.k8s.io/shop/deployer' }],
  'a CRD update': [{ action: 'update', resource: 'CustomResourceDefinition.apiextensions.k8s.io/kettles.a.test' }],
};
const NO_RIGHT = 'User "deployer" cannot patch resource "configmaps"';

test.each([
  [0, 'socket hang up', 'nothing', Infinity],
  [429, 'too many requests', 'nothing', Infinity],
  [503, 'the server is shutting down', 'nothing', Infinity],
  [500, 'etcdserver: leader changed', 'nothing', Infinity],
  [409, 'Operation cannot be fulfilled on resourcequotas "q"', 'nothing', Infinity],
  [500, 'failed calling webhook "gate": connection refused', 'nothing', Infinity],
  [403, NO_RIGHT, 'its Namespace', Infinity],
  [404, 'namespaces "shop" not found', 'its Namespace', Infinity],
  [403, NO_RIGHT, 'a binding', 15_000],
  [403, NO_RIGHT, 'another Namespace', 5000],
  [403, NO_RIGHT, 'nothing', 5000],
  [403, 'exceeded quota: q', 'its Namespace', 5000],
  [403, 'admission webhook "gate" denied the request', 'its Namespace', 0],
  [422, 'spec.litres: Invalid value', 'its Namespace', 0],
  [500, 'failed to create typed patch object', 'nothing', 0],
  [500, 'failed to create typed patch object', 'a CRD update', 5000],
])('%i %s, in a run that writes %s, is retried for %d ms', (status, message, run, ms) => {
  const error = new ApiError(status, message);
  const allowanceMs = allowances({ plan: { steps: RUNS[run].map((step) => ({ ...step, after: [] })), warnings: [] } })(
    'shop',
    {
      type: 'write',
      unchecked: true,
    },
  );
  expect(allowanceMs(faultOf(error), error)).toBe(ms);
});
