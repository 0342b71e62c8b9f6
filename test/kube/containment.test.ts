import fc from 'fast-check';
import { expect, test } from 'vitest';
import { definedKinds } from '../../src/ecosystems/index.js';
import { containersAmong, extentOf } from '../../src/kube/containment.js';
import { fullId, manifestOf, shortIds } from '../support/short-objects.js';

/** A live object whose UID is its short id. */
function identified(id, owners = []) {
  const metadata = { uid: id, ownerReferences: owners.map((uid) => ({ uid })) };
  return { resource: fullId(id), live: manifestOf(id, { metadata }) };
}

const KETTLES = 'CustomResourceDefinition/kettles.a.test';
const CANDIDATES = ['Namespace/team', KETTLES, 'ConstraintTemplate/labels', 'Deployment/web', 'Deployment/api'];

const containersOf = (object, candidates = CANDIDATES.map((id) => identified(id))) =>
  containersAmong(candidates, definedKinds)(object).map(({ container, by }) => `${by} ${shortIds(container.resource)}`);

test.each([
  ['an object goes with its Namespace', identified('ConfigMap/team/a'), ['namespace Namespace/team']],
  ['an object goes with no other Namespace', identified('ConfigMap/team-2/a'), []],
  ['a Namespace does not contain itself', identified('Namespace/team'), []],
  ['a Namespace does not contain a cluster-scoped object of its name', identified('ClusterRole/team'), []],
  ['only a Namespace contains by name', identified('ConfigMap/web/a'), []],
  ['a custom resource goes with its CRD', identified('Kettle/k'), [`crd ${KETTLES}`]],
  ['a CRD takes no other kind of its group', identified('Stove/s'), []],
  ['a CRD takes no namesake in a longer group', { resource: 'Kettle.b.a.test/shop/k' }, []],
  ['a CRD takes no namesake in a shorter group', { resource: 'Kettle.test/shop/k' }, []],
  ['a constraint goes with its template', identified('Labels/owner'), ['crd ConstraintTemplate/labels']],
  ['a constraint goes with no other template', { resource: 'Limits.constraints.gatekeeper.sh/cpu' }, []],
  [
    'an object goes with each of its owners',
    identified('Secret/a', ['Deployment/web', 'Deployment/api']),
    ['owner Deployment/web', 'owner Deployment/api'],
  ],
  ['an owner is known by its UID', identified('Secret/a', ['an earlier Deployment/web']), []],
  [
    'an object may go in every way',
    identified('Kettle/team/k', ['Deployment/web']),
    ['namespace Namespace/team', `crd ${KETTLES}`, 'owner Deployment/web'],
  ],
  [
    'an id tells the Namespace and the kind',
    { resource: 'Kettle.a.test/team/k' },
    ['namespace Namespace/team', `crd ${KETTLES}`],
  ],
])('%s', (_, object, expected) => {
  expect(containersOf(object)).toEqual(expected);
});

test('of containers that are known only by id, only a Namespace counts', () => {
  const candidates = CANDIDATES.map((id) => ({ resource: fullId(id) }));
  const object = identified('Kettle/team/k', ['Deployment/web']);
  expect(containersOf(object, candidates)).toEqual(['namespace Namespace/team']);
});

test.each([
  ['Namespace/team', { namespace: 'team', kinds: [] }],
  [KETTLES, { namespace: undefined, kinds: [{ group: 'a.test', kind: 'Kettle' }] }],
  ['Deployment/team/web', { namespace: undefined, kinds: [] }],
])('the extent of %s', (id, expected) => {
  expect(extentOf(identified(id), definedKinds)).toMatchObject({ ...expected, uid: id });
});

test('the index agrees with a comparison of every pair', () => {
  const kindOf = {
    [KETTLES]: 'Kettle',
    'CustomResourceDefinition/stoves.a.test': 'Stove',
    'ConstraintTemplate/labels': 'Labels',
  };
  const namespaced = ['Kettle', 'Stove', 'Secret'].flatMap((kind) => [`${kind}/a/b`, `${kind}/b/a`, `${kind}/ab/a`]);
  const id = fc.constantFrom(...Object.keys(kindOf), ...namespaced, 'Namespace/a', 'Namespace/b', 'Labels/a');
  const world = fc.uniqueArray(fc.tuple(id, fc.uniqueArray(id, { maxLength: 2 })), { selector: ([name]) => name });
  const agrees = fc.property(world, (objects) => {
    const candidates = objects.map(([name, owners]) => identified(name, owners));
    for (const [name, owners] of objects) {
      const [kind, ...place] = name.split('/');
      const expected = objects.flatMap(([other]) => [
        ...(other === `Namespace/${place.at(-2)}` ? [`namespace ${other}`] : []),
        ...(kindOf[other] === kind ? [`crd ${other}`] : []),
        ...(owners.includes(other) ? [`owner ${other}`] : []),
      ]);
      expect(containersOf(identified(name, owners), candidates).sort()).toEqual(expected.sort());
    }
  });
  fc.assert(agrees, { seed: 11, numRuns: 200 });
});
