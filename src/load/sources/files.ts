import { createReadStream, readFileSync } from 'node:fs';
import { KplanError } from '../../model/diagnostic.js';
import type { Host } from '../../model/host.js';
import { type Parsed, parseWithin } from '../objects/parse.js';
import { LIMITS, pastLimit } from '../syntax/limits.js';
import { type Reading, withVariables } from './reading.js';
import { type Content, decryptDocuments, isEncrypted } from './sops.js';
import { sift } from './strays.js';
import { type Entry, unreadable } from './walk.js';

type FileEntry = Entry & { type: 'file' | 'stdin' };

const STDIN = '<stdin>';

/** The objects in a file or on standard input, decrypted if need be. */
export async function readManifests(entry: FileEntry, reading: Reading): Promise<Parsed> {
  const content = await contentOf(entry, reading);
  const parse = (): Parsed => parseWithin(reading.usage, content.bytes, content.label);
  const parsed = entry.type === 'file' && !entry.isNamed ? sift(content.label, content.bytes, parse) : parse();
  const isSealed = parsed.documents.length > 0 && isEncrypted(content);
  return withVariables(isSealed ? await decryptDocuments(content, parsed, reading) : parsed, reading);
}

/** The size of a regular file is already counted in `usage`; a stream is counted as it comes. */
export async function contentOf(entry: FileEntry, { host, usage }: Reading): Promise<Content> {
  const label = entry.type === 'file' ? entry.label : STDIN;
  const chunks: Uint8Array[] = [];
  try {
    if (entry.type === 'file' && entry.size !== undefined)
      return { bytes: readFileSync(entry.path), label, path: entry.path };
    const stream: Host['stdin'] = entry.type === 'file' ? createReadStream(entry.path) : host.stdin;
    if (!stream) throw new Error('there is no standard input');
    for await (const chunk of stream) {
      usage.bytes += chunk.length;
      if (usage.bytes > LIMITS.inputSize) break;
      chunks.push(chunk);
    }
  } catch (error) {
    throw new KplanError([unreadable(label, error)]);
  }
  if (usage.bytes > LIMITS.inputSize) throw new KplanError([pastLimit('inputSize')]);
  return { bytes: Buffer.concat(chunks), label };
}
