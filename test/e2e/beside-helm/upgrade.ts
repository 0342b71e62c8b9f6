// Finds a value whose change shows in a chart's rendering.
import { isMap } from '../differential/mutate.js';

const MOST_SINGLE_TRIES = 25;

function entriesOf(values, parent = []) {
  return Object.entries(isMap(values) ? values : {}).flatMap(([key, value]) => {
    const path = [...parent, key];
    return [{ path, value }, ...entriesOf(value, path)];
  });
}

/** Values in which each candidate has its change. */
function valuesOf(candidates) {
  const values = {};
  for (const { path, change } of candidates) {
    const parent = path.slice(0, -1).reduce((map, key) => (map[key] ??= {}), values);
    parent[path.at(-1)] = change;
  }
  return values;
}

/**
 * `render` gives the text that some values render to, or '' if they are refused. Each candidate is set to a word of
 * its own, so one rendering tries many, and a random value in the chart is not mistaken for a change.
 */
export async function findUpgrade(defaults, render) {
  const entries = entriesOf(defaults)
    .sort((one, other) => one.path.length - other.path.length)
    .map((entry, index) => ({ ...entry, word: `upgraded${index}x` }));
  const maps = (pattern) =>
    entries
      .filter(({ path, value }) => pattern.test(path.at(-1)) && (value === null || isMap(value)))
      .map((entry) => ({ ...entry, change: { 'example.com/upgrade': entry.word } }));
  const texts = entries
    .filter(({ path, value }) => typeof value === 'string' && !/name|class/i.test(path.at(-1)))
    .map((entry) => ({ ...entry, change: entry.word }));
  const annotations = maps(/annotations$/i);
  const singly = [...texts, ...annotations].slice(0, MOST_SINGLE_TRIES).map((candidate) => [candidate]);

  for (const candidates of [maps(/^podAnnotations$/), annotations, ...singly].filter(({ length }) => length > 0)) {
    const text = await render(valuesOf(candidates));
    const found = candidates.find(({ word }) => text.includes(word));
    if (found) return { key: found.path.join('.'), values: valuesOf([found]) };
  }
  return undefined;
}
