import type { Ecosystem } from '../format.js';

export const zalandoPostgres: Ecosystem = {
  kinds: [
    {
      group: 'acid.zalan.do',
      kinds: ['postgresql'],
      creates: [{ kind: 'Service', suffixes: ['', '-repl', '-pooler'] }],
    },
  ],
};
