import { type Entry, progressOf, type RunState } from '../progress/state.js';
import { nameSome, subject } from '../progress/wording.js';
import { safeText } from '../safe-text.js';
import type { Hop, Stop } from './catalog.js';
import { mark, statusText } from './row-text.js';
import type { Scene } from './scene.js';

const HOPS_SHOWN = 100;
const BLOCKERS_SHOWN = 5;

function isPassed(run: RunState, { link, stop }: Hop): boolean {
  if (!stop.entry) return false;
  const { status, written } = progressOf(run, stop.entry);
  return status === 'succeeded' || (link.gate === 'exists' && written === true);
}

/** The running and failed steps at the far end of the links that still hold a step back. */
function blockers(run: RunState, start: Stop): Entry[] {
  const found: Entry[] = [];
  const seen = new Set([start]);
  const queue = [start];
  for (const { prerequisites } of queue) {
    for (const hop of prerequisites) {
      if (seen.has(hop.stop) || isPassed(run, hop)) continue;
      seen.add(hop.stop);
      const { entry } = hop.stop;
      if (entry && ['running', 'failed'].includes(progressOf(run, entry).status)) found.push(entry);
      else queue.push(hop.stop);
    }
  }
  return found;
}

function stepLine(scene: Scene, entry: Entry): string {
  const name = subject(scene.run, entry.stack, entry.step.resource);
  return `  ${mark(scene, entry)} ${name}  ${statusText(scene, entry)}`.trimEnd();
}

function barrierLine(scene: Scene, barrier: Stop, side: 'prerequisites' | 'dependents'): string {
  const names = barrier[side].map(({ stop }) => stop.entry?.step.resource ?? stop.id);
  return `  · ${subject(scene.run, barrier.stack, barrier.id)}${names.length > 0 ? `: ${safeText(nameSome(names))}` : ''}`;
}

function hopLines(scene: Scene, title: string, from: Stop, side: 'prerequisites' | 'dependents'): string[] {
  const { run, style } = scene;
  const hops = from[side].toSorted((a, b) => Number(isPassed(run, a)) - Number(isPassed(run, b)));
  if (hops.length === 0) return [`${style.bold(title)} nothing.`];
  const lines = hops.slice(0, HOPS_SHOWN).flatMap(({ link, stop }) => {
    const terms = `${link.rule}, ${link.strength}${link.gate === 'exists' ? ', only until it is written' : ''}`;
    const first = stop.entry ? stepLine(scene, stop.entry) : barrierLine(scene, stop, side);
    return [first, `      ${safeText(link.reason)} ${style.dim(`(${terms})`)}`];
  });
  const cut = hops.length - HOPS_SHOWN;
  return [style.bold(title), ...lines, ...(cut > 0 ? [`  … and ${cut} more`] : [])];
}

function holdLines(scene: Scene, entry: Entry, stop: Stop): string[] {
  const { run, controls, style } = scene;
  const { status, releasedFrom } = progressOf(run, entry);
  if (releasedFrom) return [style.yellow(`Started without waiting for ${safeText(nameSome(releasedFrom))}.`)];
  if (controls.stage === 'review' || (status !== 'pending' && status !== 'skipped')) return [];
  if (entry.step.phase === 'on-failure') return ['It runs only if another step fails.'];
  const found = blockers(run, stop);
  if (found.length === 0) return ['No running step holds it back: it waits for its turn.'];
  const cut = found.length - BLOCKERS_SHOWN;
  return [
    style.bold('Held up by'),
    ...found.slice(0, BLOCKERS_SHOWN).map((blocker) => stepLine(scene, blocker)),
    ...(cut > 0 ? [`  … and ${cut} more`] : []),
  ];
}

/** Why a step waits: what holds it up just now, however far back, and then its own links with their reasons. */
export function whyLines(scene: Scene, entry: Entry): string[] {
  const stop = scene.catalog.stopOf(entry);
  if (!stop) return [];
  return [
    ...holdLines(scene, entry, stop),
    ...hopLines(scene, 'Waits for', stop, 'prerequisites'),
    ...hopLines(scene, 'Goes before', stop, 'dependents'),
  ];
}
