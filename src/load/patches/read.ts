import { isList, type Json, listAt, stringifyJson } from '../../base/json.js';
import { type Diagnostic, failure, KplanError, problem, throwIfErrors } from '../../model/diagnostic.js';
import type { PatchSpec } from '../../model/project.js';
import type { Document } from '../../model/resource.js';
import { type Item, unpack } from '../objects/lists.js';
import { type Parsed, parseWithin } from '../objects/parse.js';
import { contentOf, locateFile } from '../sources/files/index.js';
import { inaccessible } from '../sources/path-errors.js';
import { decryptDocuments, isEncrypted } from '../sources/sops.js';
import { type InputLocation, type LoadContext, withVariables } from '../sources/source-type.js';
import { LIMITS, noUsage, pastLimit } from '../syntax/limits.js';

/** A document is a mapping, so the list of a JSON patch is read under this key. */
const OPERATIONS = '$operations';

/** One document of a patch: a strategic merge patch, unless it has `operations`. */
export interface Patch extends Document {
  readonly operations?: readonly Json[];
}

/** Variables are replaced after parsing, as in a manifest. Throws a `KplanError`. */
export async function readPatch(
  spec: PatchSpec,
  context: LoadContext,
): Promise<{ patches: Patch[]; warnings: Diagnostic[] }> {
  const parsed = spec.path === undefined ? parseInline(spec) : await parseFile(spec.path, spec, context);
  const { documents, diagnostics } = withVariables(parsed, context);
  throwIfErrors(diagnostics.map(reworded));
  const patches = documents.map((document) =>
    OPERATIONS in document.manifest ? { ...document, operations: listAt(document.manifest, OPERATIONS) } : document,
  );
  // A failed redirect leaves an empty file, and the objects would silently lose what it gave them.
  if (patches.length === 0) {
    const hint = 'restore it, or take it out of "patches"';
    throw failure('invalid-patch', `${spec.path ?? 'the patch'} is empty`, { source: spec.source, hint });
  }
  return { patches, warnings: diagnostics };
}

/** Blank lines in front make its places those of kplan.yaml. A block of text starts on the line after its key. */
function parseInline({ patch = '', source }: PatchSpec): Parsed {
  const text = typeof patch === 'string' ? patch : stringifyJson(patch);
  const before = source.line - (text.includes('\n') ? 0 : 1);
  return parseWithin(noUsage(), '\n'.repeat(before) + text, source.file, itemsOf);
}

async function parseFile(label: string, { source }: PatchSpec, context: LoadContext): Promise<Parsed> {
  let location: InputLocation;
  try {
    location = locateFile(label, context.host.cwd);
  } catch (error) {
    throw new KplanError([{ ...inaccessible(label, context.host.cwd, error), source }]);
  }
  context.usage.bytes += location.size ?? 0;
  if (context.usage.bytes > LIMITS.inputSize) throw new KplanError([pastLimit('inputSize', source)]);
  const content = await contentOf(label, location, context);
  const parsed = parseWithin(noUsage(), content.bytes, label, itemsOf);
  return isEncrypted(content) ? decryptDocuments(content, parsed, context) : parsed;
}

function itemsOf(value: Json): Iterable<Item> {
  return isList(value) ? [{ value: { [OPERATIONS]: value }, path: [] }] : unpack(value);
}

function reworded(found: Diagnostic): Diagnostic {
  if (found.code !== 'not-an-object') return found;
  const hint = '"patch" holds the patch itself, and "path" names a file';
  return problem('invalid-patch', 'a patch is a mapping, or a list of operations', { source: found.source, hint });
}
