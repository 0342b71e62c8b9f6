import { expect, test } from 'vitest';
import { definedKinds } from '../../src/ecosystems/index.js';
import { matchesSelector } from '../../src/kube/objects.js';
import { podTemplates } from '../../src/kube/pod-spec.js';

const template = { metadata: { labels: { app: 'a' } }, spec: { containers: [{ name: 'main' }] } };

test.for([
  ['v1', 'Pod', template, ['spec']],
  ['apps/v1', 'Deployment', { spec: { template } }, ['spec.template.spec']],
  ['batch/v1', 'CronJob', { spec: { jobTemplate: { spec: { template } } } }, ['spec.jobTemplate.spec.template.spec']],
  [
    'ray.io/v1',
    'RayCluster',
    { spec: { head: template, workers: [template] } },
    ['spec.head.spec', 'spec.workers.0.spec'],
  ],
  ['kyverno.io/v1', 'Policy', { spec: { pattern: { containers: [{ name: '*' }] } } }, []],
  ['v1', 'ConfigMap', { spec: { template } }, []],
  ['apps/v1', 'Deployment', { spec: 'broken' }, []],
])('pod templates of %s %s', ([apiVersion, kind, body, paths]) => {
  expect(podTemplates({ apiVersion, kind, ...body }).map((one) => ({ ...one, path: one.path.join('.') }))).toEqual(
    paths.map((path) => ({ path, spec: template.spec, labels: { app: 'a' } })),
  );
});

const expression = (key, operator, ...values) => ({ matchExpressions: [{ key, operator, values }] });

test.for([
  [{}, true],
  [{ matchLabels: { app: 'a' } }, true],
  [{ matchLabels: { app: 'a', tier: 'b' } }, false],
  [expression('app', 'In', 'b', 'a'), true],
  [expression('app', 'NotIn', 'a'), false],
  [expression('tier', 'NotIn', 'a'), true],
  [expression('constructor', 'Exists'), false],
  [expression('tier', 'DoesNotExist'), true],
  [expression('app', 'Like', 'a'), false],
])('selector %j', ([selector, matches]) => {
  expect(matchesSelector(selector, { app: 'a' })).toBe(matches);
});

const names = { kind: 'Kettle', plural: 'kettles', shortNames: ['kt'] };
const spec = { group: 'a.test', names, versions: [{ name: 'v1' }, { name: 'v0', served: false }] };

test.for([
  [
    'apiextensions.k8s.io/v1',
    'CustomResourceDefinition',
    spec,
    [{ ...names, group: 'a.test', namespaced: true, versions: ['v1'] }],
  ],
  ['apiextensions.k8s.io/v1', 'CustomResourceDefinition', {}, []],
  [
    'templates.gatekeeper.sh/v1',
    'ConstraintTemplate',
    { crd: { spec: { names: { kind: 'K8sLabels' } } } },
    [{ group: 'constraints.gatekeeper.sh', kind: 'K8sLabels', plural: 'k8slabels', namespaced: false }],
  ],
  [
    'apiextensions.crossplane.io/v1',
    'CompositeResourceDefinition',
    { ...spec, claimNames: { kind: 'Cup' } },
    [
      { kind: 'Kettle', namespaced: false },
      { kind: 'Cup', plural: 'cups', namespaced: true },
    ],
  ],
  ['apiextensions.crossplane.io/v1alpha1', 'CompositeResourceDefinition', spec, [{ namespaced: false }]],
  ['apiextensions.crossplane.io/v1beta1', 'CompositeResourceDefinition', spec, [{ namespaced: false }]],
  [
    'apiextensions.crossplane.io/v1',
    'CompositeResourceDefinition',
    { ...spec, scope: 'Namespaced' },
    [{ namespaced: true }],
  ],
  [
    'apiextensions.crossplane.io/v2',
    'CompositeResourceDefinition',
    { ...spec, scope: 'Cluster' },
    [{ namespaced: false }],
  ],
  ['apiextensions.crossplane.io/v2', 'CompositeResourceDefinition', spec, [{ namespaced: true }]],
  ['v1', 'constructor', spec, []],
])('kinds defined by %s %s', ([apiVersion, kind, body, kinds]) => {
  expect(definedKinds({ apiVersion, kind, spec: body })).toMatchObject(kinds);
});
