import { groupBy } from '../base/collections.js';
import { type Detail, type Diagnostic, formatSource } from '../model/diagnostic.js';
import { columnWidth, counted, joinLines } from './layout.js';
import { safeLines, safeText } from './safe-text.js';
import type { Style } from './style.js';

/** In the order of printing, so that errors end up next to the prompt. `limit` is for one code. */
const SEVERITIES = [
  { severity: 'warning', colour: 'yellow', limit: 10 },
  { severity: 'error', colour: 'red', limit: 20 },
] as const;

function detailLines(details: readonly Detail[]): string[] {
  const rows = details.map(({ resource, source, text }) => ({
    resource: safeText(resource ?? ''),
    place: source ? safeText(formatSource(source)) : '',
    text,
  }));
  const resourceWidth = columnWidth(rows.map((row) => row.resource));
  const placeWidth = columnWidth(rows.map((row) => row.place));
  return rows.flatMap(({ resource, place, text }) => {
    const first = resource || (place && resourceWidth) ? `${resource.padEnd(resourceWidth)}    ` : '';
    const second = place || (resource && placeWidth) ? `${place.padEnd(placeWidth)}  ` : '';
    return hangingIndent(`  ${first}${second}`, text, '    ');
  });
}

/** Later lines are indented, so that untrusted text cannot pass for a diagnostic of its own. */
function hangingIndent(lead: string, text: string, indent: string): string[] {
  const [first = '', ...rest] = safeLines(text);
  return [lead + first, ...rest.map((line) => indent + line)].map((line) => line.trimEnd());
}

function diagnosticLines(diagnostic: Diagnostic, label: string, style: Style): string[] {
  const { message, resource, source, stack, details = [], hint } = diagnostic;
  const place = [resource, source && formatSource(source), stack && `(stack ${stack})`].filter(Boolean);
  return [
    ...hangingIndent(`${label} `, message, '  '),
    ...(place.length > 0 ? [`  ${safeText(place.join('  '))}`] : []),
    ...detailLines(details),
    ...(hint ? hangingIndent(`${style.cyan('hint:')} `, hint, '      ') : []),
  ];
}

/** Warnings first and errors last, grouped by code. Empty when there are none. */
export function formatDiagnostics(diagnostics: readonly Diagnostic[], style: Style): string {
  const blocks = SEVERITIES.flatMap(({ severity, colour, limit }) => {
    const label = style.bold(style[colour](`${severity}:`));
    const ofSeverity = diagnostics.filter((diagnostic) => diagnostic.severity === severity);
    return [...groupBy(ofSeverity, ({ code }) => code)].flatMap(([code, group]) => {
      const shown = group.length > limit + 1 ? group.slice(0, limit) : group;
      const printed = shown.map((diagnostic) => diagnosticLines(diagnostic, label, style));
      const cut = group.length - shown.length;
      if (cut > 0) printed.push([`… and ${counted(cut, `more ${severity}`)} like this (${safeText(code)})`]);
      return printed;
    });
  });
  return blocks.map(joinLines).join('\n');
}
