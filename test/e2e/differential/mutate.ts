import { ENUMS, IDENTITY, IMMUTABLE, ONE_OF } from './choices.js';

export const isMap = (value) => typeof value === 'object' && value !== null && !Array.isArray(value);
export const pick = (random, list) => list[Math.floor(random() * list.length)];

/** Every value in an object, the object included, with what holds it. */
function fieldsOf(object) {
  const walk = (value, parent, key, path) => [
    { value, parent, key, path, pattern: `${object.kind}:${path.replace(/\[\d+]/g, '[]')}` },
    ...Object.entries(typeof value === 'object' ? (value ?? {}) : {}).flatMap(([name, child]) =>
      Array.isArray(value)
        ? walk(child, value, Number(name), `${path}[${name}]`)
        : walk(child, value, name, path ? `${path}.${name}` : name),
    ),
  ];
  return walk(object, undefined, undefined, '');
}

const isScalar = (value) => value !== null && typeof value !== 'object';

function changed({ value, pattern }, random) {
  if (typeof value === 'boolean') return !value;
  if (typeof value === 'number') return value + 1;
  if (/^Secret:data|:binaryData/.test(pattern)) return btoa(`${atob(value)}x`);
  const others = ENUMS.find((set) => set.includes(value))?.filter((other) => other !== value);
  if (others) return pick(random, others);
  return /^\d+[a-zA-Z%]{0,2}$/.test(value) ? value.replace(/\d+/, (digits) => Number(digits) + 1) : `${value}x`;
}

/** A copy of a list's item in which each scalar is changed if `wanted` says so of its key. */
function variant(item, random, wanted) {
  if (isScalar(item)) return wanted('name') ? changed({ value: item, pattern: '' }, random) : item;
  const copy = structuredClone(item);
  for (const [key, value] of Object.entries(copy))
    if (isScalar(value) && wanted(key)) copy[key] = changed({ value, pattern: '' }, random);
  return copy;
}

const KEYS = ['name', 'port', 'containerPort', 'mountPath', 'ip', 'topologyKey', 'key'];
const STRING_MAP = /(labels|annotations|nodeSelector|selector|stringData|^ConfigMap:data|^Widget:spec\.values)$/;
const hasItems = (value, least) => Array.isArray(value) && value.length >= least;
const oneOfs = ({ value, pattern }) => (isMap(value) ? ONE_OF.filter(([where]) => where.test(pattern)) : []);
const insert = (list, item, random) => list.splice(Math.floor(random() * (list.length + 1)), 0, item);

/** Where each mutation fits, and what it does there. */
const MUTATIONS = {
  remove: {
    fits: ({ parent }) => parent,
    apply: ({ parent, key }) => (Array.isArray(parent) ? parent.splice(key, 1) : delete parent[key]),
  },
  add: {
    fits: ({ value, pattern }) => hasItems(value, 1) || (isMap(value) && STRING_MAP.test(pattern)),
    apply: ({ value }, random) => {
      if (isMap(value)) value[pick(random, ['extra', 'added.by-pair'])] = 'added';
      else
        insert(
          value,
          variant(pick(random, value), random, (key) => KEYS.includes(key)),
          random,
        );
    },
  },
  change: {
    fits: ({ value }) => isScalar(value),
    apply: (field, random) => Object.assign(field.parent, { [field.key]: changed(field, random) }),
  },
  reorder: {
    fits: ({ value }) => hasItems(value, 2),
    apply: ({ value }) => value.push(value.shift()),
  },
  null: {
    fits: ({ parent, value }) => isMap(parent) && value !== null,
    apply: ({ parent, key }) => Object.assign(parent, { [key]: null }),
  },
  // The copy has the same key, and often differs in the rest. A port's key is its number, not its name.
  repeat: {
    fits: ({ value }) => hasItems(value, 1),
    apply: ({ value, path }, random) => {
      const differs = (key) => (key === 'name' ? path.endsWith('ports') : !KEYS.includes(key) && random() < 0.5);
      insert(value, variant(pick(random, value), random, differs), random);
    },
  },
  switch: {
    fits: (field) => oneOfs(field).length > 0,
    apply: (field, random) => {
      const [, groups] = pick(random, oneOfs(field));
      for (const key of groups.flatMap(Object.keys)) delete field.value[key];
      Object.assign(field.value, JSON.parse(JSON.stringify(pick(random, groups))));
    },
  },
};

export const MUTATION_NAMES = Object.keys(MUTATIONS);

function valuesMatching(object, patterns) {
  const fields = fieldsOf(object).filter(
    ({ value, pattern }) => isScalar(value) && patterns.some((where) => where.test(pattern)),
  );
  return JSON.stringify(fields.map(({ path, value }) => [path, value]).sort());
}

/** A copy with one mutation, or undefined if this draw changes nothing or what must stay. It may be invalid. */
export function mutate(original, name: string, random, immutableToo: boolean) {
  const object = structuredClone(original);
  const field = pick(random, fieldsOf(object).filter(MUTATIONS[name].fits));
  if (!field) return undefined;
  MUTATIONS[name].apply(field, random);
  const fixed = immutableToo ? [IDENTITY] : [IDENTITY, ...IMMUTABLE];
  if (valuesMatching(object, fixed) !== valuesMatching(original, fixed)) return undefined;
  return JSON.stringify(object) === JSON.stringify(original) ? undefined : { object, what: `${name} ${field.path}` };
}
