import { existsSync, readdirSync } from 'node:fs';
import { join, resolve } from 'node:path';

/** The charts in a folder, each a folder or a .tgz, with the NAME.values.yaml beside it. `only` chooses by name. */
export function chartsIn(folder: string, only?: string[]) {
  const charts = readdirSync(folder)
    .filter((entry) => entry.endsWith('.tgz') || existsSync(join(folder, entry, 'Chart.yaml')))
    .map((entry) => {
      const name = entry.replace(/\.tgz$/, '');
      const values = [resolve(folder, `${name}.values.yaml`)].filter((file) => existsSync(file));
      const words = name.toLowerCase().replace(/-v?\d+\.\d+\.\d+.*/, '');
      const release =
        words
          .slice(0, 40)
          .match(/[a-z0-9]+/g)
          ?.join('-') ?? 'chart';
      return { name, path: resolve(folder, entry), values, release };
    });
  const unknown = only?.filter((name) => !charts.some((chart) => chart.name === name)) ?? [];
  if (unknown.length > 0) throw new Error(`${folder} has no chart named ${unknown.join(', ')}`);
  return charts.filter(({ name }) => only?.includes(name) ?? true);
}
