import { expect, test } from 'vitest';
import { idMatcher } from '../../src/kube/match-id.js';

const match = idMatcher(
  [
    'Deployment.apps/shop/web',
    'Deployment.apps/blog/web',
    'Service/shop/web',
    'Service.serving.knative.dev/shop/web',
    'Job.batch/shop/migrate',
    'Namespace/shop',
    'ClusterRole.rbac.authorization.k8s.io/system:view',
    'Gateway.networking.istio.io/shop/edge',
    'Gateway.gateway.networking.k8s.io/shop/edge',
  ],
  ({ group }) => (group === 'networking.istio.io' ? ['gw'] : []),
);

test.each([
  ['Deployment.apps/blog/web', 'shop', 'Deployment.apps/blog/web'],
  ['deploy/web', 'shop', 'Deployment.apps/shop/web'],
  ['DEPLOYMENT/web', 'blog', 'Deployment.apps/blog/web'],
  ['deployments.apps/shop/web', undefined, 'Deployment.apps/shop/web'],
  ['deployments.v1.apps/shop/web', undefined, 'Deployment.apps/shop/web'],
  ['job/migrate', 'blog', 'Job.batch/shop/migrate'],
  ['migrate', undefined, 'Job.batch/shop/migrate'],
  ['ns/shop', 'blog', 'Namespace/shop'],
  ['clusterroles.rbac/system:view', 'shop', 'ClusterRole.rbac.authorization.k8s.io/system:view'],
  ['service/web', 'shop', 'Service/shop/web'],
  ['service.serving/web', 'shop', 'Service.serving.knative.dev/shop/web'],
  ['gw/edge', undefined, 'Gateway.networking.istio.io/shop/edge'],
])('%s in namespace %s is %s', (typed, namespace, id) => {
  expect(match(typed, namespace)).toEqual({ type: 'found', id });
});

test.each([
  ['deploy/web', ['Deployment.apps/blog/web', 'Deployment.apps/shop/web']],
  ['gateway/shop/edge', ['Gateway.gateway.networking.k8s.io/shop/edge', 'Gateway.networking.istio.io/shop/edge']],
])('%s is ambiguous', (typed, candidates) => {
  expect(match(typed)).toEqual({ type: 'ambiguous', candidates });
});

test.each([
  ['job/migrat', 'Job.batch/shop/migrate'],
  ['job/blog/migrate', 'Job.batch/shop/migrate'],
  ['deploymnt/web', 'Deployment.apps/shop/web'],
  ['secret/nothing-like-it', undefined],
])('%s is nothing, and nearest to %s', (typed, nearest) => {
  expect(match(typed, 'shop')).toEqual({ type: 'none', nearest });
});
