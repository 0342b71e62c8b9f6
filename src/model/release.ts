// A release is one chart source of a stack. It is installed, upgraded and uninstalled by itself.
import type { FieldPath, JsonObject } from '../base/json.js';
import type { BlobRef } from './blob.js';
import type { Source } from './diagnostic.js';
import type { HelmAction } from './directives.js';

/** What a release's objects were rendered from. It holds no value. */
export interface Release {
  /** `namespace/name`. */
  readonly id: string;
  readonly chart: string;
  readonly version: string;
  /** `.Release.Revision`. Any but the first is rendered as an upgrade. */
  readonly revision: number;
  /** The salted hash of the chart's content and its values. */
  readonly inputs: string;
  readonly clusterVersion: string;
  /** The salted hash of the objects that were rendered, which tells two renderings of the same inputs apart. */
  readonly output: string;
}

export interface StoredRelease extends Release {
  /** Absent until a run has stored it. */
  readonly rendering?: BlobRef;
}

/** A release in the record, with how far its life has come. */
export interface RecordedRelease extends StoredRelease {
  /** It has succeeded once, or was taken over: its install hooks are over. */
  readonly installed: boolean;
  /** The hook steps that have succeeded for this revision, and whether all its steps have. */
  readonly done: readonly string[];
  readonly settled: boolean;
  /** The chart's version when it was last settled. */
  readonly appliedVersion?: string;
  /** It is being uninstalled. */
  readonly leaving?: boolean;
}

export interface RenderedObject {
  readonly manifest: JsonObject;
  readonly source: Source;
  readonly fromCrds?: boolean;
  /** The fields that the chart makes anew each time that it is rendered. */
  readonly generated?: readonly FieldPath[];
}

/** What Helm gave, before any patch. It holds the values of Secrets. */
export interface Rendering {
  readonly objects: readonly RenderedObject[];
  /** What `NOTES.txt` gave, with secret values masked. */
  readonly notes?: string;
}

/** A release of the input. */
export interface LoadedRelease {
  readonly release: StoredRelease;
  /** Set if Helm has just made it, and so the record does not have it yet. */
  readonly fresh?: Rendering;
  readonly notes?: string;
  /** Its objects were there before the record knew it, so its install hooks are over. */
  readonly wasInstalled?: boolean;
}

/** What a revision must remember of a chart's object, beside its manifest. */
export interface Member {
  readonly release: string;
  readonly fromCrds?: boolean;
  /** The annotations of the hook that has the same id. */
  readonly hookTwin?: JsonObject;
}

/** What a plan does to a release as a whole. */
export interface ReleaseChange extends Pick<Release, 'chart' | 'version'> {
  readonly release: string;
  readonly action: HelmAction | 'uninstall';
  /** The version that was last applied, if that is known and is another. */
  readonly previousVersion?: string;
}

/** Several releases may hold an object of these kinds, so it does not tell whether one of them is there. */
export const SHARED_KINDS: readonly string[] = ['Namespace', 'CustomResourceDefinition'];

export function namespaceOfRelease(id: string): string {
  return id.slice(0, id.indexOf('/'));
}
