import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { yaml } from '../../support/objects.js';
import { type Command, type Declared, stacksOf } from '../generator/history.js';
import { manifestOf } from '../generator/objects.js';
import type { State } from './snapshot.js';

function manifest(home: string, object: Declared) {
  const { kind, namespace, version, mark } = object;
  const late = kind === 'Fabric' || kind === 'Valve';
  const annotations = {
    'example.com/version': `${version}`,
    ...(late && { 'argocd.argoproj.io/sync-options': 'SkipDryRunOnMissingResource=true' }),
    ...(mark && Object.fromEntries([mark])),
  };
  // With no namespace in it, a manifest does not tell the scope of its kind.
  return manifestOf(object, { namespace: namespace === home ? undefined : namespace, annotations });
}

export function writeProject(dir: string, home: string, input: readonly Declared[]): void {
  const stacks = Object.fromEntries(stacksOf(home).map((stack) => [stack, { sources: [`${stack}.yaml`] }]));
  writeFileSync(
    join(dir, 'kplan.yaml'),
    yaml({ version: 1, name: home, namespace: home, stateNamespace: home, stacks }),
  );
  for (const stack of stacksOf(home)) {
    const own = input.filter((object) => object.stack === stack);
    writeFileSync(join(dir, `${stack}.yaml`), yaml(own.map((object) => manifest(home, object))));
  }
}

export function argumentsOf({ verb, stacks, adopt, allowDataLoss, target }: Command, revision?: number): string[] {
  return [
    verb,
    ...(revision ? [`${revision}`] : []),
    ...(stacks.length === 1 ? ['--stack', ...stacks] : []),
    ...(target ? ['--target', target] : []),
    '--yes',
    ...(adopt ? ['--adopt'] : []),
    ...(allowDataLoss ? ['--allow-data-loss'] : []),
  ];
}

/** A stack's revisions, oldest first, read as docs/record.md says. The key tells apart those of an earlier record. */
export function revisionsOf({ records }: State, stack: string): { number: number; key: string }[] {
  const head = records.find(({ name }) => name === `kplan.${stack}`)?.body.data.record;
  const revisions = head ? JSON.parse(gunzipSync(Buffer.from(head, 'base64')).toString()).revisions : [];
  return revisions.filter(({ input }) => input).map(({ number, at }) => ({ number, key: `${stack} ${number} ${at}` }));
}
