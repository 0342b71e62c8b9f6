import { createReadStream, readFileSync } from 'node:fs';
import { type Diagnostic, problem } from '../model/diagnostic.js';
import type { Host } from '../model/host.js';
import { LIMITS, noUsage, pastLimit } from './limits.js';
import { type Parsed, parseWithin } from './parse.js';
import { sift } from './strays.js';
import { type Entry, unreadable, walk } from './walk.js';

const STDIN = '<stdin>';

const RENDERERS = {
  kustomize: { what: 'a Kustomize folder', command: 'kustomize build' },
  helm: { what: 'a Helm chart', command: 'helm template NAME' },
} as const;

/** The objects in files, folders and `-`, in a stable order. Bad input gives diagnostics and never throws. */
export async function readDocuments(inputs: readonly string[], host: Host): Promise<Parsed> {
  const { entries, diagnostics } = walk(inputs, host.cwd);
  const tooLarge = { documents: [], diagnostics: [...diagnostics, pastLimit('inputSize')] };
  let room = entries.reduce((left, entry) => left - (entry.type === 'file' ? (entry.size ?? 0) : 0), LIMITS.inputSize);
  if (room < 0) return tooLarge;

  const usage = noUsage();
  const parts: Parsed[] = [{ documents: [], diagnostics }];
  for (const entry of entries) {
    if (entry.type !== 'file' && entry.type !== 'stdin') {
      parts.push({ documents: [], diagnostics: [needsRendering(entry.type, entry.label)] });
      continue;
    }
    const label = entry.type === 'file' ? entry.label : STDIN;
    let bytes: Uint8Array | undefined;
    try {
      bytes = await contentOf(entry, host, room);
    } catch (error) {
      parts.push({ documents: [], diagnostics: [unreadable(label, error)] });
      continue;
    }
    if (bytes === undefined) return tooLarge;
    if (entry.type === 'stdin' || entry.size === undefined) room -= bytes.length;
    const parse = (): Parsed => parseWithin(usage, bytes, label);
    const isFound = entry.type === 'file' && !entry.isNamed;
    const part = isFound ? sift(label, bytes, parse) : parse();
    if (usage.objects > LIMITS.objects) return { documents: [], diagnostics: [...diagnostics, pastLimit('objects')] };
    parts.push(part);
  }
  return { documents: parts.flatMap((part) => part.documents), diagnostics: parts.flatMap((part) => part.diagnostics) };
}

/** Undefined as soon as a stream has given more than `room` bytes. */
async function contentOf(
  entry: Entry & { type: 'file' | 'stdin' },
  host: Host,
  room: number,
): Promise<Uint8Array | undefined> {
  if (entry.type === 'file' && entry.size !== undefined) return readFileSync(entry.path);
  const stream: Host['stdin'] = entry.type === 'file' ? createReadStream(entry.path) : host.stdin;
  if (!stream) throw new Error('there is no standard input');
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of stream) {
    size += chunk.length;
    if (size > room) return undefined;
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

function needsRendering(renderer: keyof typeof RENDERERS, label: string): Diagnostic {
  const { what, command } = RENDERERS[renderer];
  return problem('needs-rendering', `${label} is ${what}, not a folder of plain manifests`, {
    hint: `pipe "${command} ${label}" into kplan, with "-" as the path`,
  });
}
