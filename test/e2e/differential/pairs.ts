import { seeded } from '../support/seeded.js';
import { MUTATION_NAMES, mutate, pick } from './mutate.js';

/** Who makes A. */
export const ORIGINS = ['kplan', 'kubectl apply', 'kubectl apply --server-side', 'kubectl create', 'helm'];
const EDITORS = ['kubectl-edit', 'kubectl-patch'];

/** What happens to the pair of this seed, which is all that is needed to sort it into a batch. */
export function outline(seed: number, written, real) {
  const random = seeded(seed);
  // The written samples take turns, so that a short run has every one.
  const fromCorpus = random() < 0.3 && real.length > 0;
  const drawn = pick(random, real);
  const origin = random() < 0.55 ? 'kplan' : pick(random, ORIGINS.slice(1));
  const editor = random() < 0.3 ? pick(random, EDITORS) : undefined;
  return {
    seed,
    random,
    sample: fromCorpus ? drawn : written[seed % written.length],
    origin,
    /** Whether kplan applies A, or first meets the object with B. */
    appliesA: origin === 'kplan' || random() < 0.4,
    editor,
    reverts: editor !== undefined && random() < 0.5,
    immutableToo: random() < 0.12,
  };
}

const DRAWS = 30;

/**
 * Adds the manifests: A, B, and what a person makes of A. Each is the sample with its own mutations, so what is removed
 * for A is added by B. A mutation after which `isValid` fails is drawn again.
 */
export async function withManifests(pair, isValid) {
  const { random, sample, origin, editor, immutableToo } = pair;
  async function variant(count, names) {
    let object = sample;
    const mutations = [];
    for (let draw = 0; draw < DRAWS && mutations.length < count; draw++) {
      const next = mutate(object, pick(random, names), random, immutableToo);
      if (!next || !(await isValid(next.object))) continue;
      object = next.object;
      mutations.push(next.what);
    }
    if (object.kind === 'Widget' && random() < 0.3) {
      const apiVersion = object.apiVersion.replace(/\d$/, (version) => 3 - version);
      return { object: { ...object, apiVersion }, mutations: [...mutations, 'switch apiVersion'] };
    }
    return { object, mutations };
  }
  const plain = MUTATION_NAMES.filter((name) => name !== 'repeat' && name !== 'null');
  // Server-side apply, which Helm 4 uses too, refuses repeated keys and some nulls.
  const serverSide = origin === 'helm' || origin.endsWith('--server-side');
  const a = await variant(pick(random, [0, 1, 2]), serverSide ? plain : MUTATION_NAMES);
  const b = await variant(pick(random, [1, 2, 3]), [...MUTATION_NAMES, 'remove']);
  const edit = editor && (await variant(pick(random, [1, 2]), [...plain, 'add', 'add']));
  return {
    ...pair,
    a: a.object,
    b: b.object,
    edited: edit && { ...edit.object, apiVersion: a.object.apiVersion },
    mutations: { a: a.mutations, b: b.mutations, edit: edit?.mutations },
  };
}

/** A pair's manifest, for the copy in one lane. */
export const inLane = (object, seed: number, lane: string) =>
  JSON.parse(
    JSON.stringify(object)
      .replace(/\bNAME\b/g, `pair-${seed}`)
      .replace(/\bLANE\b/g, lane),
  );

/** The pair that an object's name, an id or a file's name belongs to. */
export const seedIn = (text = '') => Number(/\bpair-(\d+)/.exec(text)?.[1]);
