import { valueAt } from './compare.js';

export function totalsOf(pairs) {
  const count = (test) => pairs.filter(test).length;
  return {
    pairs: pairs.length,
    invalid: count(({ outcome }) => outcome === 'invalid'),
    refusedByKubectl: count(({ outcome }) => outcome === 'refused'),
    adopted: count(({ compared, origin }) => compared && origin !== 'kplan'),
    edited: count(({ compared, editor }) => compared && editor),
    compared: count(({ compared }) => compared),
    staysAsSaid: count(({ staysAsSaid }) => staysAsSaid),
    dryRunAgain: count(({ dryRun }) => dryRun),
    differing: count(({ found }) => found.length > 0),
  };
}

/** A path without its indexes, and without the key of a label and the like. */
const generalized = (path) =>
  path.replace(/\[[^"\]][^\]]*]/g, '[]').replace(/\b(labels|matchLabels|annotations|data)[.[].*/, '$1.*');

const brief = (value) => (JSON.stringify(value) ?? 'absent').slice(0, 300);
const sizeOf = ({ pair }) => Object.values(pair.mutations).flat().length + (pair.origin === 'kplan' ? 0 : 1);

function example({ pair, path, detail, actual, expected }) {
  const { seed, origin, appliesA, editor, reverts, mutations, a, b } = pair;
  const history = [
    `A by ${origin}`,
    appliesA && origin !== 'kplan' && 'adopted',
    editor && `${editor} (${mutations.edit.join(', ')})`,
    reverts && '--revert-edits',
  ];
  const values = { A: valueAt(a, path), B: valueAt(b, path), kplan: actual, fresh: expected };
  return [
    `seed ${seed}: ${history.filter(Boolean).join(', ')}`,
    `A: ${mutations.a.join(', ') || 'the sample'}; B: ${mutations.b.join(', ') || 'the sample'}`,
    ...(detail || !path
      ? [detail?.slice(0, 600)]
      : Object.entries(values).map(([who, value]) => `${who} has ${brief(value)}`)),
  ].filter(Boolean);
}

/** A paragraph for each kind of difference, the most frequent first, with its simplest example. */
export function kindsOfDifference(pairs) {
  const groups = new Map();
  for (const pair of pairs) {
    for (const difference of pair.found) {
      const title = `${difference.check}: ${pair.b.kind} ${generalized(difference.path)}`;
      groups.set(title, [...(groups.get(title) ?? []), { ...difference, pair }]);
    }
  }
  return [...groups]
    .map(([title, members]) => ({ title, members, seeds: [...new Set(members.map(({ pair }) => pair.seed))] }))
    .sort((one, other) => other.seeds.length - one.seeds.length)
    .map(({ title, members, seeds }) => {
      const [simplest] = members.toSorted((one, other) => sizeOf(one) - sizeOf(other));
      return [`${seeds.length} × ${title} (seeds ${seeds.slice(0, 8)})`, ...example(simplest)].join('\n    ');
    });
}
