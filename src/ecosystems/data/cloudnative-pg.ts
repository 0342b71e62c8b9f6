import { type Ecosystem, READY } from '../format.js';

const group = 'postgresql.cnpg.io';

export const cloudNativePg: Ecosystem = {
  kinds: [
    {
      group,
      kinds: ['Cluster'],
      health: READY,
      creates: [
        { kind: 'Secret', suffixes: ['-app', '-superuser', '-ca', '-server', '-replication'] },
        { kind: 'Service', suffixes: ['-rw', '-ro', '-r'] },
      ],
    },
    { group, kinds: ['Pooler'], creates: [{ kind: 'Service', suffixes: [''] }] },
    { group, kinds: ['Backup'], health: { phase: { field: 'phase', ready: 'completed', failed: ['failed'] } } },
    {
      group,
      kinds: ['Database', 'Publication', 'Subscription'],
      health: { phase: { field: 'applied', ready: 'true' } },
    },
    { group, kinds: ['ClusterImageCatalog', 'ImageCatalog'], health: 'exists' },
  ],
};
