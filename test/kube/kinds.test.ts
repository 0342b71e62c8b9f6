import { expect, test } from 'vitest';
import { builtinKind, isKind, pluralOf } from '../../src/kube/kinds.js';
import { parseKind } from '../../src/model/id.js';

test('a built-in kind is known only in its own group', () => {
  expect(builtinKind(parseKind('Deployment.apps'))).toEqual({
    group: 'apps',
    kind: 'Deployment',
    plural: 'deployments',
    shortNames: ['deploy'],
    namespaced: true,
  });
  expect(builtinKind(parseKind('Namespace'))?.namespaced).toBe(false);
  expect(builtinKind(parseKind('Service.serving.knative.dev'))).toBeUndefined();
  expect(builtinKind(parseKind('constructor'))).toBeUndefined();
});

test.each([
  ['Endpoints', 'endpoints'],
  ['Prometheus.x.io', 'prometheuses'],
  ['Gateway.x.io', 'gateways'],
  ['ClusterPolicy.x.io', 'clusterpolicies'],
  ['Kettle.x.io', 'kettles'],
])('the plural of %s is %s', (kind, plural) => {
  expect(pluralOf(parseKind(kind))).toBe(plural);
});

test('isKind tells groups apart', () => {
  expect(isKind(parseKind('Job.batch'), 'Job.batch')).toBe(true);
  expect(isKind(parseKind('Job.batch'), 'Job')).toBe(false);
  expect(isKind(parseKind('Service'), 'ServiceAccount')).toBe(false);
});
