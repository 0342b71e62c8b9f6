import { type Diagnostic, problem, type Source } from '../../model/diagnostic.js';

const MIB = 1024 * 1024;

export const LIMITS = {
  objects: 100_000,
  inputSize: 512 * MIB,
  objectSize: 3 * MIB,
  nesting: 200,
  aliasExpansion: 64 * MIB,
} as const;

export type Limit = keyof typeof LIMITS | 'documentSize';

const REFUSALS: Readonly<Record<Limit, { code: string; message: string; hint: string }>> = {
  objects: {
    code: 'limit-objects',
    message: 'the input passes the limit of 100,000 objects',
    hint: 'split it into several stacks',
  },
  inputSize: {
    code: 'limit-input-size',
    message: 'the input passes the size limit of 512 MiB',
    hint: 'check that the path holds only manifests, or split it into several stacks',
  },
  documentSize: {
    code: 'limit-input-size',
    message: 'this YAML document passes the size limit of 8 million lines, keys and items',
    hint: 'split it with "---"',
  },
  objectSize: {
    code: 'limit-object-size',
    message: 'this object passes the size limit of 3 MiB an object',
    hint: 'the API server accepts no larger request; split the object, or move its data out of the manifest',
  },
  nesting: {
    code: 'limit-nesting',
    message: 'this object passes the nesting limit of 200 levels',
    hint: 'look for brackets that are never closed',
  },
  aliasExpansion: {
    code: 'limit-alias-expansion',
    message: 'YAML aliases pass the alias expansion limit of 3 MiB an object and 64 MiB in all',
    hint: 'look for anchors that repeat other anchors',
  },
};

/** What one input has used so far of the limits that span its files. */
export interface Usage {
  objects: number;
  bytes: number;
  aliasExpansion: number;
}

export function noUsage(): Usage {
  return { objects: 0, bytes: 0, aliasExpansion: 0 };
}

export function pastLimit(limit: Limit, source?: Source): Diagnostic {
  const { code, message, hint } = REFUSALS[limit];
  return problem(code, message, { source, hint });
}
