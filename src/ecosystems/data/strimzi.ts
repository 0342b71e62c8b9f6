import { type Ecosystem, READY } from '../format.js';

const group = 'kafka.strimzi.io';

export const strimzi: Ecosystem = {
  kinds: [
    {
      group,
      kinds: ['Kafka'],
      creates: [
        { kind: 'Secret', suffixes: ['-cluster-ca-cert'] },
        { kind: 'Service', suffixes: ['-kafka-bootstrap'] },
      ],
    },
    { group, kinds: ['KafkaUser'], creates: [{ kind: 'Secret', suffixes: [''] }] },
    { group, kinds: ['Kafka', 'KafkaUser', 'KafkaTopic'], health: READY },
    { group, kinds: ['KafkaBridge', 'KafkaConnect', 'KafkaConnector', 'KafkaMirrorMaker2'], health: READY },
    { group, kinds: ['KafkaNodePool'], health: 'exists' },
  ],
};
