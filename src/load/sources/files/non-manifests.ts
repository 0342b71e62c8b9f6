import { basename } from 'node:path';
import { decodeText } from '../../../base/encoding.js';
import { type JsonObject, valueAt } from '../../../base/json.js';
import { isError } from '../../../model/diagnostic.js';
import { onlyDiagnostics, type Parsed } from '../../objects/parse.js';
import { skipped } from '../path-errors.js';

/** Other programs' files. They need not parse, and may have a `kind` or a `data` of their own. */
const OTHER_TOOLS_NAME =
  /^(?:(?:.*[-_.])?values(?:[-_.].*)?\.ya?ml|[jt]sconfig.*\.json|(?:.*[-.])?(?:package|lock|schema)\.(?:json|yaml))$/;

const MANIFEST_KEY = /^(?:api_?version|kind|metadata|spec|data|stringData|items)$/i;
const API_VERSION = /\bapiVersion["']?\s*:/;

/**
 * What a file that was found in a folder contributes. Whatever is skipped gets pruned, so a file is skipped only if
 * nothing in it resembles a manifest; any other keeps its errors. `parse` is not called for a hidden file.
 */
export function unlessNonManifest(label: string, bytes: Uint8Array, parse: () => Parsed): Parsed {
  const name = basename(label);
  const leaveOut = (reason: string, hint?: string): Parsed => onlyDiagnostics(skipped(label, reason, hint));
  const hasApiVersion = (): boolean => API_VERSION.test(decodeText(bytes).text);

  if (name.startsWith('.')) {
    return hasApiVersion()
      ? leaveOut('it is hidden', 'name it as an input if it should be applied')
      : onlyDiagnostics();
  }
  const parsed = parse();
  const manifests = parsed.documents.map(({ manifest }) => manifest);
  const errors = parsed.diagnostics.filter(isError);
  if (manifests.length === 0 && errors.length === 0) return leaveOut('it holds no objects');

  const isProject = /^kplan\.ya?ml$/.test(name);
  const isOther =
    isProject || OTHER_TOOLS_NAME.test(name)
      ? !manifests.some(hasIdentity)
      : !manifests.some(resemblesManifest) && errors.every(({ code }) => code === 'bare-list');
  if (!isOther || (errors.length > 0 && hasApiVersion())) return parsed;
  return isProject ? onlyDiagnostics() : leaveOut('it is not a Kubernetes manifest');
}

function hasIdentity(manifest: JsonObject): boolean {
  return manifest.apiVersion !== undefined || valueAt(manifest, 'metadata', 'name') !== undefined;
}

function resemblesManifest(manifest: JsonObject): boolean {
  return Object.keys(manifest).some((key) => MANIFEST_KEY.test(key.trim()));
}
