import type { JsonObject } from '../../base/json.js';
import { type ConfigKind, type ConfigNeed, configNeeds, shortfall } from './config.js';
import { mirror } from './mirror.js';
import { keyOf, namespaceOf, pathOf } from './objects.js';
import type { Obstacles } from './pod.js';
import { scriptOf } from './script.js';
import { hasReadyPod, type World } from './world.js';

export const NO_OBSTACLES: Obstacles = { mountErrors: [], configErrors: new Map() };

/**
 * Gives a function that looks up what keeps a pod's containers from starting. Objects are read from the server, so
 * one that was written before the pod is never missed. `wake` gets the pod's key when a missing one changes.
 */
export function obstacleFinder(world: World, wake: (key: string) => void): (pod: JsonObject) => Promise<Obstacles> {
  const waiting = new Map<string, Set<string>>();
  const watched = new Set<ConfigKind>();

  /** Begun at the first miss only, so that big installs do not pay for a watch that no pod needs. */
  function watch(kind: ConfigKind): void {
    if (watched.has(kind)) return;
    watched.add(kind);
    mirror(world.api, `/api/v1/${kind}s`, { metadataOnly: true }).onChange((key) => {
      const path = pathOf(`${kind}s`, key);
      const pods = [...(waiting.get(path) ?? [])];
      waiting.delete(path);
      for (const pod of pods) wake(pod);
    });
  }

  async function check(pod: JsonObject, needs: readonly ConfigNeed[]): Promise<(string | undefined)[]> {
    const pathFor = (need: ConfigNeed): string => pathOf(`${need.kind}s`, `${namespaceOf(pod)}/${need.name}`);
    const paths = [...new Set(needs.map(pathFor))];
    // Before the reads, or a change between a read and its reply would wake nobody.
    for (const path of paths) waiting.set(path, (waiting.get(path) ?? new Set<string>()).add(keyOf(pod)));
    const found = await Promise.all(paths.map((path) => world.api.get(path)));
    const messages = needs.map((need) => shortfall(pod, need, found[paths.indexOf(pathFor(need))]));
    const unmet = needs.filter((_, index) => messages[index]);
    for (const { kind } of unmet) watch(kind);
    for (const path of unmet.length === 0 ? paths : []) {
      waiting.get(path)?.delete(keyOf(pod));
      if (waiting.get(path)?.size === 0) waiting.delete(path);
    }
    return messages;
  }

  return async (pod) => {
    const needs = configNeeds(pod);
    const { needs: keys } = scriptOf(pod);
    const [messages, services] = await Promise.all([
      check(pod, needs),
      Promise.all(keys.map((key) => world.api.get(pathOf('services', key)))),
    ]);
    const mountErrors: string[] = [];
    const configErrors = new Map<string, string>();
    for (const [index, { container }] of needs.entries()) {
      const message = messages[index];
      if (message && !container) mountErrors.push(message);
      if (message && container && !configErrors.has(container)) configErrors.set(container, message);
    }
    return { mountErrors, configErrors, lacks: keys.find((_, index) => !hasReadyPod(world, services[index])) };
  };
}
