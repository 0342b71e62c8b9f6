import { type JsonObject, objectsAt } from '../../base/json.js';
import { ApiError } from '../../kube/api-error.js';
import { versionOf } from '../../kube/objects.js';
import { keepWatching, type Watchable } from '../../kube/watch.js';
import type { WatchListener } from '../../model/cluster.js';
import type { Api } from '../api.js';
import { keyOf } from './objects.js';

/** A live copy of a collection, by `keyOf`. */
export interface Informer {
  readonly objects: ReadonlyMap<string, JsonObject>;
  /** The listener is called after an object was added, changed or removed. */
  readonly onChange: (listener: (key: string) => void) => void;
  readonly stop: () => void;
}

interface Options {
  /** Keep only metadata, so that the server sends no bodies. */
  readonly metadataOnly?: boolean;
  readonly name?: string;
}

const RETRY_MS = 200;

/** Lists and then watches a collection. A cut watch resumes where it was; an expired one lists again. */
export function informer(api: Api, path: string, { metadataOnly, name }: Options = {}): Informer {
  const objects = new Map<string, JsonObject>();
  const listeners: ((key: string) => void)[] = [];
  const stopping = new AbortController();
  const url = `${path}?${name ? `fieldSelector=metadata.name%3D${name}&` : ''}`;
  const accept = (as: string): string => `application/json${metadataOnly ? `;as=${as};g=meta.k8s.io;v=v1` : ''}`;

  function store(key: string, object: JsonObject | undefined): void {
    if (object) objects.set(key, object);
    else objects.delete(key);
    for (const listener of listeners) listener(key);
  }

  const source: Watchable = {
    list: async () => {
      const reply = await api.get(url, accept('PartialObjectMetadataList'));
      if (!reply) throw new ApiError(404, `${path} is not served yet`);
      return { items: objectsAt(reply, 'items'), resourceVersion: versionOf(reply) ?? '' };
    },
    open: (version) => {
      const query = `watch=true&allowWatchBookmarks=true&resourceVersion=${version}`;
      return api.stream(url + query, accept('PartialObjectMetadata'), stopping.signal);
    },
    delayMs: () => RETRY_MS,
  };
  const listener: WatchListener = {
    onList: (list) => {
      const items = new Map(list.map((item) => [keyOf(item), item]));
      for (const key of new Set([...objects.keys(), ...items.keys()])) store(key, items.get(key));
    },
    onChange: (object, deleted) => store(keyOf(object), deleted ? undefined : object),
    onError: () => {},
  };
  void keepWatching(source, listener, stopping.signal);
  return { objects, onChange: (listener) => listeners.push(listener), stop: () => stopping.abort() };
}
