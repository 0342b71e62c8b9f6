import { type Ecosystem, READY } from '../format.js';

export const knative: Ecosystem = {
  group: 'serving.knative.dev',
  kinds: [
    { kinds: ['Configuration', 'DomainMapping', 'Revision', 'Route', 'Service'], health: READY },
    { group: 'eventing.knative.dev', kinds: ['Broker', 'Trigger'], health: READY },
    { group: ['messaging.knative.dev', 'sources.knative.dev', 'operator.knative.dev'], health: READY },
  ],
};
