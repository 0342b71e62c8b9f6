import { join } from 'node:path';
import { decodeText } from '../../../base/encoding.js';
import { type JsonObject, textAt } from '../../../base/json.js';
import { failure, isError } from '../../../model/diagnostic.js';
import type { ChartSpec } from '../../../model/project.js';
import { type Parsed, parseValues, parseWithin } from '../../objects/parse.js';
import { LIMITS, noUsage, type Usage } from '../../syntax/limits.js';
import { documentsIn } from '../folders.js';
import { type Output, printedNothing, remarksOf, runProgram } from '../program.js';
import { joined, type Reading, refused } from '../reading.js';
import { type Chart, withChart } from './fetch.js';
import { checkStable } from './unstable.js';
import { gatherValues } from './values.js';

const SOURCE_COMMENT = /^---\n# Source: (.*)\n/m;

/**
 * The objects of a chart, with its CRDs and hooks. Variables go into the values and not into the output, where a
 * `${name}` is the chart's own and its user could not escape it.
 */
export async function renderChart(spec: ChartSpec, reading: Reading): Promise<Parsed> {
  const values = await gatherValues(spec, reading);
  return withChart(spec, reading, async (chart) => {
    await refuseDottedKeys(spec.set ?? {}, chart, reading);
    const release = spec.release ?? (await nameOf(chart, reading));
    const options = [
      '--include-crds',
      `--namespace=${reading.namespace}`,
      '--values=-',
      ...(await clusterOptions(reading)),
    ];
    const commands = [['helm', 'template', ...options, '--', release, chart.path]] as const;
    const job = { commands, purpose: `render the chart ${chart.label}`, input: values.text, mask: values.mask };
    const [output, again] = await Promise.all([runProgram(job, reading), runProgram(job, reading)]);

    reading.usage.bytes += output.stdout.length;
    const parsed = parseRendered(output, chart, reading.usage);
    if (parsed.documents.length === 0 && !parsed.diagnostics.some(isError)) throw printedNothing(output, chart.label);
    const unstable = output.stdout.equals(again.stdout)
      ? []
      : checkStable(chart.label, parsed.documents, parseRendered(again, chart, noUsage()).documents);
    return joined([refused(...values.diagnostics, ...remarksOf(output, chart.label), ...unstable), parsed]);
  });
}

/** Never `--is-upgrade`: the input would then change after the first apply, and the second plan must be empty. */
async function clusterOptions({ cluster }: Reading): Promise<string[]> {
  if (!cluster) return [];
  const { version, apiVersions } = await cluster();
  return [`--kube-version=${version}`, ...apiVersions.map((api) => `--api-versions=${api}`)];
}

/** Each object is placed in its template, with lines counted in what that template gave. */
function parseRendered({ stdout }: Output, chart: Chart, usage: Usage): Parsed {
  const [before = '', ...pieces] = decodeText(stdout).text.split(SOURCE_COMMENT);
  const parts = [parseWithin(usage, before, `${chart.label} (rendered)`)];
  for (let index = 0; index < pieces.length && usage.objects <= LIMITS.objects; index += 2) {
    const [template = '', text = ''] = pieces.slice(index, index + 2);
    const file = chart.isFolder ? join(chart.label, template.slice(template.indexOf('/') + 1)) : template;
    parts.push(parseWithin(usage, text, `${file} (rendered)`));
  }
  return joined(parts);
}

async function nameOf(chart: Chart, reading: Reading): Promise<string> {
  const name = textAt(await fileOf(chart, 'chart', reading), 'name') ?? 'release';
  return name.toLowerCase().replace(/[^a-z0-9.]+/g, '-');
}

/** To Helm, `image.tag` in a values file is one key, which the chart would ignore. Some charts have such keys. */
async function refuseDottedKeys(set: JsonObject, chart: Chart, reading: Reading): Promise<void> {
  const dotted = Object.keys(set).filter((key) => key.includes('.'));
  if (dotted.length === 0) return;
  const defaults = await fileOf(chart, 'values', reading);
  const key = dotted.find((candidate) => !Object.hasOwn(defaults, candidate));
  if (key === undefined) return;
  const nested = key.split('.').reduceRight((inner, part) => `{${part}: ${inner}}`, '...');
  throw failure('invalid-project', `the chart ${chart.label} has no value named ${JSON.stringify(key)}`, {
    hint: `"set" is nested like a values file: ${nested}`,
  });
}

async function fileOf(chart: Chart, part: 'chart' | 'values', reading: Reading): Promise<JsonObject> {
  if (chart.isFolder) return documentsIn(join(chart.path, part === 'chart' ? 'Chart.yaml' : 'values.yaml'))[0] ?? {};
  const commands = [['helm', 'show', part, '--', chart.path]] as const;
  const { stdout } = await runProgram({ commands, purpose: `read the chart ${chart.label}` }, reading);
  return parseValues(stdout, chart.label).documents[0]?.manifest ?? {};
}
