import { type JsonObject, listAt, objectsAt, textAt } from '../../base/json.js';
import { phrase, progressing, ready } from '../../kube/health.js';
import { conditionOf, conditionsIn, explain, outdated } from '../../kube/status.js';
import type { Health } from '../../model/health.js';
import type { Ref } from '../../model/id.js';
import type { Ecosystem, ReferenceField } from '../format.js';

const group = 'gateway.networking.k8s.io';
const LISTENER_TLS: ReferenceField = { path: 'spec.listeners.tls.certificateRefs', kind: 'Secret', reason: 'TLS' };

export const gatewayApi: Ecosystem = {
  group,
  kinds: [
    { kinds: ['GatewayClass'], clusterScopedByDefault: true, health: { conditions: ['Accepted'] } },
    {
      kinds: ['Gateway'],
      health: { conditions: ['Accepted', 'Programmed'], check: refusedListener, awaitsAddress },
      references: [
        { path: 'spec.gatewayClassName', kind: `GatewayClass.${group}`, reason: 'gateway class' },
        LISTENER_TLS,
      ],
    },
    {
      kinds: ['ListenerSet'],
      references: [{ path: 'spec.parentRef', kind: `Gateway.${group}`, reason: 'parent' }, LISTENER_TLS],
    },
    {
      kinds: ['GRPCRoute', 'HTTPRoute', 'TCPRoute', 'TLSRoute', 'UDPRoute'],
      health: { check: parentlessRoute },
      references: [
        { path: 'spec.parentRefs', kind: `Gateway.${group}`, reason: 'parent' },
        { path: 'spec.rules.backendRefs', kind: 'Service', reason: 'backend' },
        { path: 'spec.rules.filters.requestMirror.backendRef', kind: 'Service', reason: 'mirror' },
        { path: 'spec.rules.backendRefs.filters.requestMirror.backendRef', kind: 'Service', reason: 'mirror' },
      ],
    },
    { kinds: ['ReferenceGrant'], health: 'exists', permitsReference },
  ],
};

/** A listener that is refused leaves the Gateway itself Accepted. */
function refusedListener(object: JsonObject): Health | undefined {
  for (const listener of objectsAt(object, 'status', 'listeners')) {
    const refusal = conditionsIn(listener).find(
      ({ type, status, observedGeneration }) =>
        ['Accepted', 'ResolvedRefs'].includes(type) && status === 'False' && !outdated(object, observedGeneration),
    );
    if (refusal) return progressing(phrase(`listener ${textAt(listener, 'name')}`, explain(refusal)));
  }
  return undefined;
}

/** Whether a Gateway is accepted and unprogrammed only for want of an address. */
function awaitsAddress(object: JsonObject): boolean {
  const programmed = conditionOf(object, 'Programmed', 'False');
  return (
    programmed?.reason === 'AddressNotAssigned' &&
    conditionOf(object, 'Accepted', 'True') !== undefined &&
    !outdated(object, programmed.observedGeneration) &&
    !refusedListener(object)
  );
}

/** Only a parent writes to a route's status. */
function parentlessRoute(object: JsonObject): Health | undefined {
  const orphan = listAt(object, 'spec', 'parentRefs').length + listAt(object, 'status', 'parents').length === 0;
  return orphan ? ready('has no parent') : undefined;
}

function permitsReference(grant: JsonObject, referrer: Ref, target: Ref): boolean {
  return (
    objectsAt(grant, 'spec', 'from').some(
      ({ kind, namespace }) => kind === referrer.kind && namespace === referrer.namespace,
    ) &&
    objectsAt(grant, 'spec', 'to').some(
      ({ kind, name }) => kind === target.kind && (name ?? target.name) === target.name,
    )
  );
}
