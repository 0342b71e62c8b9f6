export const unexplained = ({ differences }) => differences.filter(({ reason }) => !reason);

export function describeDifference({ stage, kind, id, path, detail, reason }) {
  return [`${stage}: ${kind}`, id, path, detail, reason && `(deliberate: ${reason})`].filter(Boolean).join('  ');
}

export function outcomeOf(result) {
  if (result.error) return `error: ${result.error.split('\n')[0]}`;
  if (result.notCounted) return `not counted: ${result.notCounted.slice(0, 200)}`;
  const { length } = unexplained(result);
  return `${length === 0 ? 'same' : `${length} differ`}, ${result.differences.length - length} deliberate`;
}

function table(rows) {
  const widths = rows[0].map((_, column) => Math.max(...rows.map((row) => `${row[column]}`.length)));
  return rows.map((row) =>
    row
      .map((cell, column) => `${cell}`.padEnd(widths[column]))
      .join('  ')
      .trimEnd(),
  );
}

function kindsOf(results) {
  const kinds = new Map();
  for (const { name, differences } of results) {
    for (const { stage, kind, reason } of differences) {
      const key = reason ? `deliberate: ${reason}` : `${stage}: ${kind}`;
      kinds.set(key, [...(kinds.get(key) ?? []), name]);
    }
  }
  return [...kinds].sort().map(([kind, names]) => [names.length, kind, [...new Set(names)].join(' ')]);
}

/** A table of the charts, a count of each kind of difference, and the totals. */
export function reportOf(results) {
  const rows = results.map((result) => {
    const { name, objects = '', hooks = '', upgraded = '', seconds } = result;
    return [name, objects, hooks, upgraded, seconds, outcomeOf(result)];
  });
  const compared = results.filter(({ notCounted, error }) => !notCounted && !error);
  const same = compared.filter((result) => unexplained(result).length === 0);
  return [
    ...table([['Chart', 'Objects', 'Hooks run', 'Upgraded value', 'Seconds', 'Outcome'], ...rows]),
    '',
    ...table([['Count', 'Kind of difference', 'Charts'], ...kindsOf(results)]),
    '',
    `${results.length} charts, ${compared.length} compared, ${same.length} with only deliberate differences`,
  ].join('\n');
}
