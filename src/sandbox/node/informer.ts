import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { type JsonObject, objectAt, objectsAt, textAt } from '../../base/json.js';
import { ApiError } from '../../kube/api-error.js';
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
  let version: string | undefined;

  function store(key: string, object: JsonObject | undefined): void {
    if (object) objects.set(key, object);
    else objects.delete(key);
    for (const listener of listeners) listener(key);
  }

  async function list(): Promise<void> {
    const reply = await api.get(url, accept('PartialObjectMetadataList'));
    const items = new Map(objectsAt(reply, 'items').map((item) => [keyOf(item), item]));
    for (const key of new Set([...objects.keys(), ...items.keys()])) store(key, items.get(key));
    version = textAt(reply, 'metadata', 'resourceVersion');
  }

  async function watch(): Promise<void> {
    const query = `watch=true&allowWatchBookmarks=true&resourceVersion=${version}`;
    const input = await api.stream(url + query, accept('PartialObjectMetadata'), stopping.signal);
    try {
      for await (const line of createInterface({ input })) {
        const event = JSON.parse(line);
        const object = objectAt(event, 'object');
        if (event.type === 'ERROR') throw new ApiError(410, 'the watch expired');
        version = textAt(object, 'metadata', 'resourceVersion');
        if (event.type !== 'BOOKMARK') store(keyOf(object), event.type === 'DELETED' ? undefined : object);
      }
    } finally {
      input.destroy();
    }
  }

  async function listAndWatch(): Promise<void> {
    while (!stopping.signal.aborted) {
      try {
        if (!version) await list();
        if (version) await watch();
      } catch (error) {
        if (error instanceof ApiError) version = undefined;
      }
      await sleep(RETRY_MS);
    }
  }

  void listAndWatch();
  return { objects, onChange: (listener) => listeners.push(listener), stop: () => stopping.abort() };
}
