import type { JsonObject } from '../../../base/json.js';
import { annotationOf, namespaceOf } from '../objects.js';

/** How a pod behaves, as its `sandbox.kplan.dev/` annotations say. */
export interface PodScript {
  readonly startMs: number;
  readonly exit: number | undefined;
  readonly initExit: number;
  /** Services, as `namespace/name`. */
  readonly needs: readonly string[];
  readonly ready: boolean;
  readonly log: readonly string[];
}

/** A value that makes no sense counts as absent. */
export function scriptOf(pod: JsonObject): PodScript {
  const text = (key: string): string => annotationOf(pod, `sandbox.kplan.dev/${key}`) ?? '';
  const number = (key: string): number | undefined => (/^\d{1,9}$/.test(text(key)) ? Number(text(key)) : undefined);
  const hosts = text('needs').match(/[^,\s]+/g) ?? [];
  return {
    startMs: number('start-ms') ?? 200,
    exit: number('exit'),
    initExit: number('init-exit') ?? 0,
    needs: hosts.map((host) => host.split('.')).map(([name, namespace = namespaceOf(pod)]) => `${namespace}/${name}`),
    ready: text('ready') !== 'false',
    log: text('log') === '' ? [] : text('log').replace(/\n$/, '').split('\n'),
  };
}
