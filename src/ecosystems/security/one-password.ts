import type { Ecosystem } from '../format.js';

export const onePassword: Ecosystem = {
  kinds: [
    { group: 'onepassword.com', kinds: ['OnePasswordItem'], creates: [{ kind: 'Secret', nameAt: 'metadata.name' }] },
  ],
};
