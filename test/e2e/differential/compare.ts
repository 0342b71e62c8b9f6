import { isDeepStrictEqual } from 'node:util';
import { isMap } from './mutate.js';

const withKey = (path, key) => (/^[\w-]+$/.test(key) ? `${path}${path && '.'}${key}` : `${path}["${key}"]`);

/** The field, if any, that tells apart the items of both lists. */
function keyOf(...lists) {
  const isKey = (key) => (list) =>
    list.every((item) => item?.[key] !== undefined) && new Set(list.map((item) => item[key])).size === list.length;
  return ['name', 'containerPort', 'port', 'ip'].find((key) => lists.every(isKey(key)));
}

/** Where two values differ. Order counts, and so do null, empty and absent. */
export function differences(actual, expected, path = '') {
  if (isDeepStrictEqual(actual, expected)) return [];
  if (isMap(actual) && isMap(expected)) {
    const keys = Object.keys({ ...actual, ...expected });
    return keys.flatMap((key) => differences(actual[key], expected[key], withKey(path, key)));
  }
  if (!Array.isArray(actual) || !Array.isArray(expected)) return [{ path, actual, expected }];
  const key = keyOf(actual, expected);
  if (!key) {
    if (actual.length !== expected.length) return [{ path, actual, expected }];
    return actual.flatMap((item, index) => differences(item, expected[index], `${path}[${index}]`));
  }
  const [ours, theirs] = [actual, expected].map((list) => new Map(list.map((item) => [item[key], item])));
  const shared = (one, other) => [...one.keys()].filter((name) => other.has(name));
  const order = { path: `${path}(order)`, actual: shared(ours, theirs), expected: shared(theirs, ours) };
  return [
    ...[...new Set([...ours.keys(), ...theirs.keys()])].flatMap((name) =>
      differences(ours.get(name), theirs.get(name), `${path}[${name}]`),
    ),
    ...(isDeepStrictEqual(order.actual, order.expected) ? [] : [order]),
  ];
}

const stepsOf = (path) => path.match(/\["[^"]*"]|\[[^\]]*]|\(order\)|[^.[(]+/g) ?? [];

const NAMED_LISTS = ['containers', 'initContainers', 'env', 'volumes', 'imagePullSecrets', 'webhooks', 'members'];

/** Whether one path is the other or lies within it. Where each may key a list in its own way, any two items match. */
export function overlaps(one: string, other: string) {
  const [left, right] = [stepsOf(one), stepsOf(other)];
  const matches = (step, index) => {
    const both = [step, right[index]];
    if (step === right[index]) return true;
    if (!both.every((each) => /^\[[^"]/.test(each))) return false;
    return !NAMED_LISTS.includes(left[index - 1]) || both.some((each) => /^\[\d+]$/.test(each));
  };
  return left.length > 0 && left.slice(0, right.length).every(matches);
}

/** What a manifest has at a path of `differences`. */
export function valueAt(object, path: string) {
  return stepsOf(path.replace('(order)', '')).reduce((value, step) => {
    const key = step.replace(/^\["?|"?]$/g, '');
    if (!Array.isArray(value)) return value?.[key];
    return value.find((item) => `${item?.name ?? item?.containerPort ?? item?.port ?? item?.ip}` === key) ?? value[key];
  }, object);
}
