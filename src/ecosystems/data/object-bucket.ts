import type { Ecosystem } from '../format.js';

/** The bucket claims of Rook and NooBaa. */
export const objectBucket: Ecosystem = {
  group: 'objectbucket.io',
  kinds: [
    {
      kinds: ['ObjectBucketClaim'],
      creates: [
        { kind: 'Secret', suffixes: [''] },
        { kind: 'ConfigMap', suffixes: [''] },
      ],
    },
  ],
};
