import type { Ecosystem } from '../format.js';

export const onePassword: Ecosystem = {
  group: 'onepassword.com',
  kinds: [{ kinds: ['OnePasswordItem'], creates: [{ kind: 'Secret', nameAt: 'metadata.name' }] }],
};
