import type { JsonObject } from '../base/json.js';
import type { GroupKind } from './id.js';

export interface ServedKind extends GroupKind {
  readonly apiVersion: string;
  readonly plural: string;
  readonly shortNames: readonly string[];
  readonly namespaced: boolean;
  readonly verbs: readonly string[];
}

export interface Discovery {
  /** By `Kind[.group]`: every served version, the preferred one first. */
  readonly kinds: ReadonlyMap<string, readonly ServedKind[]>;
  /** Groups that are registered but did not answer. Their objects may well exist. */
  readonly brokenGroups: ReadonlySet<string>;
}

/** A kind in one namespace or, with no namespace, in all of them. */
export interface Collection {
  readonly apiVersion: string;
  readonly kind: string;
  readonly namespace?: string;
}

export interface Address extends Collection {
  readonly name: string;
}

export interface Query extends Collection {
  readonly labelSelector?: string;
  readonly fieldSelector?: string;
  readonly metadataOnly?: boolean;
}

export type Write =
  | { readonly verb: 'apply' | 'create' | 'update'; readonly manifest: JsonObject }
  /** A JSON merge patch. */
  | { readonly verb: 'patch'; readonly address: Address; readonly patch: JsonObject };

export interface Written {
  readonly object: JsonObject;
  /** The server's `Warning` headers: deprecations, Pod Security. */
  readonly warnings: readonly string[];
}

export interface Removal {
  readonly uid: string;
  readonly resourceVersion?: string;
  readonly propagation?: 'Foreground' | 'Background' | 'Orphan';
}

export interface Access {
  readonly verb: string;
  readonly group: string;
  readonly resource: string;
  readonly namespace?: string;
  readonly name?: string;
}

export interface WatchListener {
  /** The whole collection: at the start, and again whenever the watch could not be resumed. */
  readonly onList: (objects: readonly JsonObject[]) => void;
  /** For a deleted object, `object` is its last state. */
  readonly onChange: (object: JsonObject, deleted: boolean) => void;
  /** The watch goes on trying. */
  readonly onError: (error: unknown) => void;
}

/**
 * All that planning may do. Failures are `ApiError`s; reads have already retried the faults of the connection.
 */
export interface ClusterReader {
  readonly context: string;
  readonly server: string;
  /** The flags that lead kplan or kubectl to this cluster, for a command in a hint. A pod's own cluster needs none. */
  readonly flags?: readonly string[];
  /** The context's namespace. */
  readonly namespace: string;
  /** The server's clock, in milliseconds, so that machines with wrong clocks agree about a lease. */
  now(): number;
  version(): Promise<string>;
  discover(options?: { readonly refresh: boolean }): Promise<Discovery>;
  /** Undefined only if the server says that this very object is not there. */
  get(address: Address): Promise<JsonObject | undefined>;
  list(query: Query): Promise<JsonObject[]>;
  /** Lists and then watches until `signal` aborts. Polls if listing is allowed and watching is not. */
  watch(query: Query, listener: WatchListener, signal: AbortSignal): void;
  dryRun(write: Write, options?: { readonly metadataOnly: boolean }): Promise<Written>;
  may(access: Access): Promise<boolean>;
  logs(pod: Address, options: { container?: string; previous: boolean; lines: number }): Promise<string>;
}

/** Writes are sent once. The caller retries, so that it can say so and can tell whether a lost one landed. */
export interface Cluster extends ClusterReader {
  write(write: Write): Promise<Written>;
  /** Resolves to the object while it is still terminating, and to undefined once it is gone. */
  delete(address: Address, removal: Removal): Promise<JsonObject | undefined>;
  /**
   * The same connection, bound to this signal and no other. Once it aborts, each request fails with its reason,
   * whether queued, on its way or between retries. A write that is cut off may have landed.
   */
  within(signal: AbortSignal): Cluster;
  /**
   * Until the result is called, `guard` is asked about every write and delete on this connection, in the same turn of
   * the event loop in which that is sent. If it throws, nothing is sent.
   */
  guardWrites(guard: (target: Address) => void): () => void;
  close(): void;
}

/** Where connections come from: a kubeconfig or, in a test, anything else. With no context, the current one. */
export interface Clusters {
  connect(context?: string): Promise<Cluster>;
  /** Without connecting. Undefined if that cannot be told. */
  serverOf(context?: string): string | undefined;
}
