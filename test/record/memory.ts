import { type JsonObject, objectAt, textAt, withValue } from '../../src/base/json.js';
import { ApiError } from '../../src/kube/api-error.js';
import { addressOf } from '../../src/kube/objects.js';
import type { Address, Cluster, Removal, Write } from '../../src/model/cluster.js';

/** Secrets and Leases of one namespace, with the server's checks of UID, version and size. */
export class Memory {
  readonly objects = new Map<string, JsonObject>();
  /** The number of writes that get through before the caller dies. */
  lives = Number.POSITIVE_INFINITY;
  listable = true;
  losesReplies = false;
  clockMs = 0;
  /** Whether no write gets through. */
  down = false;
  readonly #guards = new Set<(target: Address) => void>();
  #version = 0;
  readonly cluster = this as unknown as Cluster;

  constructor(objects: readonly JsonObject[] = []) {
    for (const object of objects) this.objects.set(keyOf(addressOf(object)), object);
  }

  now = () => Date.now() + this.clockMs;
  get = async (address: Address) => this.objects.get(keyOf(address));
  secrets = () => [...this.objects.values()].filter(({ kind }) => kind === 'Secret');

  within = () => this;

  guardWrites(guard: (target: Address) => void) {
    this.#guards.add(guard);
    return () => this.#guards.delete(guard);
  }

  async list({ fieldSelector }: { fieldSelector: string }) {
    if (!this.listable) throw new ApiError(403, 'cannot list resource');
    return this.secrets().filter(({ type }) => fieldSelector === `type=${type}`);
  }

  async write({ verb, manifest }: Write & { manifest: JsonObject }) {
    this.#send(addressOf(manifest));
    const key = keyOf(addressOf(manifest));
    const live = this.objects.get(key);
    if (verb === 'create' && live) throw new ApiError(409, 'already exists');
    if (verb === 'update' && !live) throw new ApiError(manifest.kind === 'Lease' ? 409 : 404, 'gone');
    if (JSON.stringify(manifest.data ?? '').length > (4 / 3) * 2 ** 20) throw new ApiError(422, 'too long');
    if (live) check(live, objectAt(manifest, 'metadata'));
    const resourceVersion = String(++this.#version);
    const uid = textAt(live, 'metadata', 'uid') ?? `uid-${resourceVersion}`;
    const object = withValue(manifest, ['metadata'], { ...objectAt(manifest, 'metadata'), uid, resourceVersion });
    this.#change(() => this.objects.set(key, object));
    return { object, warnings: [] };
  }

  async delete(address: Address, removal: Removal) {
    this.#send(address);
    const live = this.objects.get(keyOf(address));
    if (!live) return;
    check(live, { ...removal });
    this.#change(() => this.objects.delete(keyOf(address)));
  }

  #send(target: Address) {
    for (const guard of this.#guards) guard(target);
    if (this.down) throw new ApiError(0, 'refused');
  }

  #change(change: () => void) {
    if (this.lives-- <= 0) throw new Error('killed');
    change();
    if (this.losesReplies) throw new ApiError(0, 'reset');
  }
}

const keyOf = ({ kind, name }: Address) => `${kind}/${name}`;

function check(live: JsonObject, expected: JsonObject) {
  for (const field of ['uid', 'resourceVersion'])
    if (expected[field] && expected[field] !== textAt(live, 'metadata', field)) throw new ApiError(409, 'modified');
}
