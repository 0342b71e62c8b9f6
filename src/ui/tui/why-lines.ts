import { edgesFrom } from '../../../graph/digraph.js';
import type { Edge } from '../../../graph/edge.js';
import { shortestPaths } from '../../../graph/paths.js';
import { type StepEdge, splitStepKey, stepKey } from '../../model/plan.js';
import { progressOf, type RunState, resourceLabel, type StepEntry } from '../progress/state.js';
import { listNames } from '../progress/wording.js';
import { safeText } from '../safe-text.js';
import { markLabel, omissionLine, paint, statusLabel } from './labels.js';
import type { ViewState } from './view-state.js';

const LINKS_SHOWN = 100;
const BLOCKERS_SHOWN = 5;

/** Whether the step at one end of a link has got as far as the link's gate asks. */
function hasPassedGate(run: RunState, edge: StepEdge, end: keyof Edge): boolean {
  const entry = run.byKey.get(edge[end]);
  if (!entry) return false;
  const { status, written } = progressOf(run, entry);
  return status === 'succeeded' || (edge.link.gate === 'exists' && written === true);
}

/** The running and failed steps at the far end of the links that still hold a step back. */
function blockers({ run, index }: ViewState, start: string): StepEntry[] {
  const blockerAt = (key: string): StepEntry | undefined => {
    const entry = run.byKey.get(key);
    return entry && ['running', 'failed'].includes(progressOf(run, entry).status) ? entry : undefined;
  };
  const closedLinks = (key: string): StepEdge[] =>
    edgesFrom(index.schedule(), key, 'prerequisite').filter((edge) => !hasPassedGate(run, edge, 'prerequisite'));
  const paths = shortestPaths(start, 'prerequisite', (key) => (blockerAt(key) ? [] : closedLinks(key)));
  return [...paths].flatMap(({ edge }) => blockerAt(edge.prerequisite) ?? []);
}

function stepLine(view: ViewState, entry: StepEntry): string {
  const name = resourceLabel(view.run, entry.stack, entry.step.resource);
  const [mark, status] = [markLabel(view, entry), statusLabel(view, entry)].map((label) => paint(label, view.style));
  return `  ${mark} ${name}  ${status}`.trimEnd();
}

function barrierLine({ run, index }: ViewState, key: string, toward: keyof Edge): string {
  const keys = edgesFrom(index.schedule(), key, toward).map((edge) => edge[toward]);
  const names = keys.map((other) => run.byKey.get(other)?.step.resource ?? splitStepKey(other)[1]);
  return `  · ${resourceLabel(run, ...splitStepKey(key))}${names.length > 0 ? `: ${safeText(listNames(names))}` : ''}`;
}

function linkLines(view: ViewState, title: string, key: string, toward: keyof Edge): string[] {
  const { run, index, style } = view;
  const edges = edgesFrom(index.schedule(), key, toward);
  if (edges.length === 0) return [`${style.bold(title)} nothing.`];
  edges.sort((a, b) => Number(hasPassedGate(run, a, toward)) - Number(hasPassedGate(run, b, toward)));
  const lines = edges.slice(0, LINKS_SHOWN).flatMap(({ link, [toward]: other }) => {
    const entry = run.byKey.get(other);
    const terms = `${link.rule}, ${link.strength}${link.gate === 'exists' ? ', only until it is written' : ''}`;
    const first = entry ? stepLine(view, entry) : barrierLine(view, other, toward);
    return [first, `      ${safeText(link.reason)} ${style.dim(`(${terms})`)}`];
  });
  return [style.bold(title), ...lines, ...omissionLine(edges, LINKS_SHOWN)];
}

function blockerLines(view: ViewState, entry: StepEntry, key: string): string[] {
  const { run, controls, style } = view;
  const { status, releasedFrom } = progressOf(run, entry);
  if (releasedFrom) return [style.yellow(`Started without waiting for ${safeText(listNames(releasedFrom))}.`)];
  if (controls.stage === 'review' || (status !== 'pending' && status !== 'skipped')) return [];
  if (entry.step.phase === 'on-failure') return ['It runs only if another step fails.'];
  const found = blockers(view, key);
  if (found.length === 0) return ['No running step holds it back: it waits for its turn.'];
  const lines = found.slice(0, BLOCKERS_SHOWN).map((blocker) => stepLine(view, blocker));
  return [style.bold('Held up by'), ...lines, ...omissionLine(found, BLOCKERS_SHOWN)];
}

/** Why a step waits: what holds it up just now, however far back, and then its own links with their reasons. */
export function whyLines(view: ViewState, entry: StepEntry): string[] {
  const key = stepKey(entry.stack, entry.step.id);
  return [
    ...blockerLines(view, entry, key),
    ...linkLines(view, 'Waits for', key, 'prerequisite'),
    ...linkLines(view, 'Goes before', key, 'dependent'),
  ];
}
