import type { WatchEvent } from '../model/event.js';
import { joinLines } from './layout.js';

const METRICS = {
  kplan_watch_active: ['gauge', '1 while this watcher follows its stacks; 0 on standby and before it has started.'],
  kplan_watch_drifted_objects: ['gauge', 'Objects that differ from the sources.'],
  kplan_watch_last_sync_timestamp_seconds: ['gauge', 'When a full pass last found nothing to do.'],
  kplan_watch_changes_total: ['counter', 'Steps that changed an object.'],
  kplan_watch_failures_total: ['counter', 'Attempts that failed and will be made again.'],
  kplan_watch_fights_total: ['counter', 'Repairs put off because something keeps undoing them.'],
  process_resident_memory_bytes: ['gauge', 'Resident memory.'],
} as const;

type Name = keyof typeof METRICS;

export interface Metrics {
  readonly onEvent: (event: WatchEvent) => void;
  /** Whether the watcher is active or on standby. */
  readonly isReady: () => boolean;
  /** In Prometheus's text format. */
  readonly text: (residentBytes: number) => string;
}

export function watchMetrics(): Metrics {
  const values = new Map<Name, number>();
  const drifted = new Map<string, Set<string>>();
  let ready = false;
  const count = (name: Name): unknown => values.set(name, (values.get(name) ?? 0) + 1);
  const onEvent = (event: WatchEvent): void => {
    const { type, stack } = event;
    if (type === 'watch.started' || type === 'watch.standby' || type === 'watch.stopped') {
      ready = type !== 'watch.stopped';
      values.set('kplan_watch_active', type === 'watch.started' ? 1 : 0);
    }
    if (type === 'watch.started' || type === 'drift.found') drifted.set(stack, drifted.get(stack) ?? new Set());
    if (type === 'drift.found') drifted.get(stack)?.add(event.resource);
    else if (type === 'drift.cleared') drifted.get(stack)?.delete(event.resource);
    else if (type === 'watch.synced')
      values.set('kplan_watch_last_sync_timestamp_seconds', Date.parse(event.at) / 1000);
    else if (type === 'watch.retrying') count('kplan_watch_failures_total');
    else if (type === 'diagnostic' && event.diagnostic.code === 'fight') count('kplan_watch_fights_total');
    else if (type === 'step.succeeded' && event.action !== 'keep' && event.action !== 'await')
      count('kplan_watch_changes_total');
  };
  // A stack's name has nothing in it that a label would need escaped.
  const samples = (name: string): string[] =>
    name === 'kplan_watch_drifted_objects'
      ? [...drifted].map(([stack, { size }]) => `${name}{stack="${stack}"} ${size}`)
      : [`${name} ${values.get(name as Name) ?? 0}`];
  const text = (residentBytes: number): string => {
    values.set('process_resident_memory_bytes', residentBytes);
    return Object.entries(METRICS)
      .map(([name, [type, help]]) => joinLines([`# HELP ${name} ${help}`, `# TYPE ${name} ${type}`, ...samples(name)]))
      .join('');
  };
  return { onEvent, isReady: () => ready, text };
}
