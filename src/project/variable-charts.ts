import { objectAt, objectsAt, textAt, valueAt } from '../base/json.js';
import { parseSettings } from '../load/syntax/settings.js';
import type { Host } from '../model/host.js';
import { readText } from './read-text.js';

/** The charts, as they are written, whose name, repository or version has a variable in it. */
export async function chartsWithVariables(file: string, host: Host): Promise<string[]> {
  const { value } = parseSettings(await readText(file, host), file, () => false);
  return Object.values(objectAt(value, 'stacks'))
    .flatMap((stack) => objectsAt(stack, 'sources'))
    .flatMap((source) => {
      const helm = valueAt(source, 'helm');
      const chart = typeof helm === 'string' ? helm : (textAt(helm, 'chart') ?? '');
      return [chart, textAt(helm, 'repo'), textAt(helm, 'version')].some((text) => text?.includes('${')) ? chart : [];
    });
}
