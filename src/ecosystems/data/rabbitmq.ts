import { type Ecosystem, READY } from '../format.js';

const group = 'rabbitmq.com';

export const rabbitMq: Ecosystem = {
  kinds: [
    {
      group,
      kinds: ['RabbitmqCluster'],
      health: { conditions: ['AllReplicasReady', 'ClusterAvailable'] },
      creates: [
        { kind: 'Secret', suffixes: ['-default-user'] },
        { kind: 'Service', suffixes: [''] },
      ],
    },
    {
      group,
      kinds: ['Binding', 'Exchange', 'Federation', 'Permission', 'Policy', 'Queue', 'Shovel', 'User', 'Vhost'],
      health: READY,
    },
  ],
};
