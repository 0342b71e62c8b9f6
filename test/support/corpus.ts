import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';

export const CORPUS = process.env.KPLAN_CORPUS ?? resolve(import.meta.dirname, '../../../shared/corpus');

/**
 * A path in the corpus of real projects' manifests, which is not part of this repository. Without the corpus
 * the calling test is skipped, or fails when KPLAN_REQUIRE_CORPUS is set.
 */
export function corpus(context, ...path) {
  if (!existsSync(CORPUS)) {
    const message = `no corpus at ${CORPUS}; set KPLAN_CORPUS to its folder`;
    if (process.env.KPLAN_REQUIRE_CORPUS) throw new Error(message);
    context.skip(message);
  }
  return join(CORPUS, ...path);
}
