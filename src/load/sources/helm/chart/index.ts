// The libraries for archives and versions are loaded only for input that has a chart.
import type { ChartSpec } from '../../../../model/project.js';
import type { LoadContext } from '../../source-type.js';
import type { Chart } from './find.js';

export type { Chart };

/** Starts Helm only for a remote chart that is not cached, or whose version is neither exact nor locked. */
export async function findChart(spec: ChartSpec, context: LoadContext): Promise<Chart> {
  return (await import('./find.js')).find(spec, context);
}
