import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { decodeText } from '../../../base/encoding.js';
import type { JsonObject } from '../../../base/json.js';
import { failure, isError } from '../../../model/diagnostic.js';
import type { ChartSpec } from '../../../model/project.js';
import { joined, onlyDiagnostics, type Parsed, parseWithin } from '../../objects/parse.js';
import { isLocalChart } from '../../syntax/chart-reference.js';
import { LIMITS, noUsage, type Usage } from '../../syntax/limits.js';
import { documentsIn, markedBy, pathsUsedBy } from '../folders.js';
import type { Secrets } from '../mask.js';
import { type ProgramOutput, printedNothing, runProgram, warningsOf } from '../program.js';
import { renderedFrom, valuesFiles } from '../source-files.js';
import type { LoadContext, SourceType } from '../source-type.js';
import { type Chart, findChart } from './chart/index.js';
import { CHART_VALUES, possibleSecrets } from './secrets.js';
import { checkStable } from './unstable.js';
import { gatherValues } from './values.js';

const SOURCE_COMMENT = /^---\n# Source: (.*)\n/m;

export const helm: SourceType<ChartSpec> = {
  folder: { matches: markedBy('Chart.yaml'), specFor: (chart) => ({ type: 'helm', chart, values: [] }) },
  isRepeatable: true,
  // Helm lets unknown fields through, so many charts have some, and their users cannot edit the templates.
  validate: 'warn',
  locate: ({ chart }, cwd) => ({ path: resolve(cwd, chart) }),
  read: renderChart,
  filesOf: ({ chart, repo, values }, cwd) => [
    ...(repo === undefined ? renderedFrom(chart, cwd) : []),
    ...valuesFiles(values, cwd),
  ],
  namedPaths: (spec, cwd) =>
    isLocalChart(spec, (path) => existsSync(resolve(cwd, path))) ? [spec.chart, ...spec.values] : spec.values,
  usedPaths: ({ repo, location }) => (repo === undefined ? pathsUsedBy(location.path) : []),
};

/**
 * The objects of a chart, with its CRDs and hooks. Variables go into the values and not into the output, where a
 * `${name}` is the chart's own and its user could not escape it.
 */
async function renderChart(spec: ChartSpec, context: LoadContext): Promise<Parsed> {
  const values = await gatherValues(spec, context);
  const chart = await findChart(spec, context);
  const path = await chart.path();
  await refuseDottedKeys(spec.set ?? {}, chart);
  const release = spec.release ?? chart.name.toLowerCase().replace(/[^a-z0-9.]+/g, '-');
  const options = [
    '--include-crds',
    `--namespace=${context.namespace}`,
    '--values=-',
    ...(await clusterOptions(context)),
  ];
  const commands = [['helm', 'template', ...options, '--', release, path]] as const;
  const secrets = (): Secrets => ({
    values: [...values.secrets, ...defaultSecrets(chart, path)],
    patterns: CHART_VALUES,
  });
  const invocation = { commands, purpose: `render the chart ${chart.label}`, input: values.text, secrets };
  const [output, again] = await Promise.all([runProgram(invocation, context), runProgram(invocation, context)]);

  context.usage.bytes += output.stdout.length;
  const parsed = parseRendered(output, chart, context.usage, `${context.namespace}/${release}`);
  if (parsed.documents.length === 0 && !parsed.diagnostics.some(isError)) throw printedNothing(output, chart.label);
  const unstable = output.stdout.equals(again.stdout)
    ? []
    : checkStable(chart.label, parsed.documents, parseRendered(again, chart, noUsage(), '').documents);
  return joined([onlyDiagnostics(...values.diagnostics, ...warningsOf(output, chart.label), ...unstable), parsed]);
}

/** A chart of one's own often has its passwords in its values.yaml. */
function defaultSecrets({ isFolder }: Chart, path: string): string[] {
  const files = isFolder ? [path, ...pathsUsedBy(path)].map((folder) => join(folder, 'values.yaml')) : [];
  return files.flatMap(documentsIn).flatMap((values) => possibleSecrets(values));
}

/** Never `--is-upgrade`: the input would then change after the first apply, and the second plan must be empty. */
async function clusterOptions({ cluster }: LoadContext): Promise<string[]> {
  if (!cluster) return [];
  const { version, apiVersions } = await cluster();
  return [`--kube-version=${version}`, ...apiVersions.map((api) => `--api-versions=${api}`)];
}

/** Each object is placed in its template, with lines counted in what that template gave. */
function parseRendered({ stdout }: ProgramOutput, chart: Chart, usage: Usage, release: string): Parsed {
  const [before = '', ...pieces] = decodeText(stdout).text.split(SOURCE_COMMENT);
  const parts = [parseWithin(usage, before, `${chart.label} (rendered)`)];
  for (let index = 0; index < pieces.length && usage.objects <= LIMITS.objects; index += 2) {
    const [template = '', text = ''] = pieces.slice(index, index + 2);
    const file = chart.isFolder ? join(chart.label, template.slice(template.indexOf('/') + 1)) : template;
    const parsed = parseWithin(usage, text, `${file} (rendered)`);
    const fromCrds = /^[^/]+\/(?:charts\/[^/]+\/)*crds\//.test(template) || undefined;
    parts.push({ ...parsed, documents: parsed.documents.map((document) => ({ ...document, release, fromCrds })) });
  }
  return joined(parts);
}

/** To Helm, `image.tag` in a values file is one key, which the chart would ignore. Some charts have such keys. */
async function refuseDottedKeys(set: JsonObject, chart: Chart): Promise<void> {
  const dotted = Object.keys(set).filter((key) => key.includes('.'));
  if (dotted.length === 0) return;
  const defaults = await chart.defaults();
  const key = dotted.find((candidate) => !Object.hasOwn(defaults, candidate));
  if (key === undefined) return;
  const nested = key.split('.').reduceRight((inner, part) => `{${part}: ${inner}}`, '...');
  throw failure('invalid-project', `the chart ${chart.label} has no value named ${JSON.stringify(key)}`, {
    hint: `"set" is nested like a values file: ${nested}`,
  });
}
