import { edgesFrom } from '../../../graph/digraph.js';
import type { Edge } from '../../../graph/edge.js';
import { shortestPaths } from '../../../graph/paths.js';
import { stepKey } from '../../model/plan.js';
import { progressOf, type RunState, resourceLabel, type StepEntry } from '../progress/state.js';
import { listNames } from '../progress/wording.js';
import { safeText } from '../safe-text.js';
import { markLabel, paint, statusLabel } from './labels.js';
import type { ScheduleEdge, ScheduleNode } from './plan-index.js';
import type { ViewState } from './view-state.js';

const LINKS_SHOWN = 100;
const BLOCKERS_SHOWN = 5;

/** Whether the step at one end of a link has got as far as the link's gate asks. */
function hasPassedGate(run: RunState, { link, nodes }: ScheduleEdge, end: keyof Edge): boolean {
  const { entry } = nodes[end];
  if (!entry) return false;
  const { status, written } = progressOf(run, entry);
  return status === 'succeeded' || (link.gate === 'exists' && written === true);
}

/** The running and failed steps at the far end of the links that still hold a step back. */
function blockers({ run, index }: ViewState, start: string): StepEntry[] {
  const blocks = ({ entry }: ScheduleNode): boolean =>
    entry !== undefined && ['running', 'failed'].includes(progressOf(run, entry).status);
  const closedLinks = (key: string): ScheduleEdge[] =>
    edgesFrom(index.schedule(), key, 'prerequisite').filter(
      (edge) => !blocks(edge.nodes.dependent) && !hasPassedGate(run, edge, 'prerequisite'),
    );
  const reached = Array.from(shortestPaths(start, 'prerequisite', closedLinks), ({ edge }) => edge.nodes.prerequisite);
  return reached.filter(blocks).flatMap(({ entry }) => entry ?? []);
}

function stepLine(view: ViewState, entry: StepEntry): string {
  const name = resourceLabel(view.run, entry.stack, entry.step.resource);
  const [mark, status] = [markLabel(view, entry), statusLabel(view, entry)].map((label) => paint(label, view.style));
  return `  ${mark} ${name}  ${status}`.trimEnd();
}

function barrierLine({ run, index }: ViewState, { stack, id }: ScheduleNode, toward: keyof Edge): string {
  const nodes = edgesFrom(index.schedule(), stepKey(stack, id), toward).map((edge) => edge.nodes[toward]);
  const names = nodes.map((node) => node.entry?.step.resource ?? node.id);
  return `  · ${resourceLabel(run, stack, id)}${names.length > 0 ? `: ${safeText(listNames(names))}` : ''}`;
}

function linkLines(view: ViewState, title: string, key: string, toward: keyof Edge): string[] {
  const { run, index, style } = view;
  const edges = edgesFrom(index.schedule(), key, toward);
  if (edges.length === 0) return [`${style.bold(title)} nothing.`];
  edges.sort((a, b) => Number(hasPassedGate(run, a, toward)) - Number(hasPassedGate(run, b, toward)));
  const lines = edges.slice(0, LINKS_SHOWN).flatMap(({ link, nodes }) => {
    const node = nodes[toward];
    const terms = `${link.rule}, ${link.strength}${link.gate === 'exists' ? ', only until it is written' : ''}`;
    const first = node.entry ? stepLine(view, node.entry) : barrierLine(view, node, toward);
    return [first, `      ${safeText(link.reason)} ${style.dim(`(${terms})`)}`];
  });
  const omitted = edges.length - LINKS_SHOWN;
  return [style.bold(title), ...lines, ...(omitted > 0 ? [`  … and ${omitted} more`] : [])];
}

function blockerLines(view: ViewState, entry: StepEntry, key: string): string[] {
  const { run, controls, style } = view;
  const { status, releasedFrom } = progressOf(run, entry);
  if (releasedFrom) return [style.yellow(`Started without waiting for ${safeText(listNames(releasedFrom))}.`)];
  if (controls.stage === 'review' || (status !== 'pending' && status !== 'skipped')) return [];
  if (entry.step.phase === 'on-failure') return ['It runs only if another step fails.'];
  const found = blockers(view, key);
  if (found.length === 0) return ['No running step holds it back: it waits for its turn.'];
  const omitted = found.length - BLOCKERS_SHOWN;
  return [
    style.bold('Held up by'),
    ...found.slice(0, BLOCKERS_SHOWN).map((blocker) => stepLine(view, blocker)),
    ...(omitted > 0 ? [`  … and ${omitted} more`] : []),
  ];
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
