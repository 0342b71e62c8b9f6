import type { Source } from '../model/diagnostic.js';
import { safeJson } from './safe-text.js';

/** What a command prints for `-o json`. Fields that are undefined are left out. */
export function jsonDocument(fields: object): string {
  return `${safeJson({ formatVersion: 1, ...fields }, 2)}\n`;
}

export function sourceJson({ file, line }: Source): object {
  return { file, line };
}
