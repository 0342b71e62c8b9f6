// A project of charts, which the real Helm renders against the in-memory cluster.
import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { stringify } from 'yaml';
import { apply, plan } from '../../../src/index.js';
import { shortIds } from '../../support/short-objects.js';
import { tools } from '../../support/tools.js';
import { Project } from '../project.js';

const VERSIONS = { Job: 'batch/v1', Deployment: 'apps/v1' };
const POD = '{restartPolicy: Never, containers: [{name: a, image: "a:{{ .Values.v }}"}]}';

/** A template of one object. */
export function object(id, rest = '', annotations = '') {
  const [kind, name] = id.split('/');
  const body = kind === 'Job' && !rest ? `spec: {template: {spec: ${POD} } }` : rest;
  return `---\napiVersion: ${VERSIONS[kind] ?? 'v1'}\nkind: ${kind}\nmetadata:\n  name: ${name}\n  annotations: { ${annotations} }\n${body}\n`;
}
export const hook = (id, phases, rest = '') => object(id, rest, `helm.sh/hook: "${phases}"`);
export const settings = (name) => object(`ConfigMap/${name}`, 'data: {v: "{{ .Values.v }}"}');

export class ChartProject extends Project {
  readonly #helm;

  constructor(context, cluster?) {
    super(cluster);
    [this.#helm] = tools(context, 'helm');
    this.put('helm-calls', '');
    mkdirSync(join(this.cwd, 'bin'));
    const script = `#!/bin/sh\necho "$1" >>"${this.cwd}/helm-calls"\nexec "${this.#helm}" "$@"\n`;
    writeFileSync(join(this.cwd, 'bin/helm'), script, { mode: 0o755 });
  }

  chart(name, template, { version = '1.0.0', files = {} } = {}) {
    const all = {
      'Chart.yaml': `apiVersion: v2\nname: ${name}\nversion: ${version}\n`,
      'values.yaml': 'v: 1\n',
      'templates/all.yaml': template,
      ...files,
    };
    for (const [file, text] of Object.entries(all)) {
      mkdirSync(dirname(join(this.cwd, name, file)), { recursive: true });
      this.put(join(name, file), text);
    }
    return this;
  }

  /** The sources of the one stack. A chart is given by its name, or by its keys. */
  use(...sources) {
    const stated = sources.map((source) => (typeof source === 'string' || source.chart ? { helm: source } : source));
    this.put('kplan.yaml', stringify({ version: 1, name: 'test', stacks: { s: { sources: stated } } }));
    return this;
  }

  override run(command, options = {}) {
    const env = { PATH: `${this.cwd}/bin:/bin:/usr/bin`, HOME: this.cwd, GOGC: 'off' };
    return super.run(command, { host: { cwd: this.cwd, env }, ...options });
  }

  /** Applies, and gives the plan with the ids of the steps that did something. */
  async apply(options = {}) {
    return withSteps((await this.succeed(apply, options)).plans[0]);
  }

  async plan(options = {}) {
    return withSteps((await this.run(plan, options))[0]);
  }

  template(name) {
    return execFileSync(this.#helm, ['template', name, name, '-n', 'shop'], { cwd: this.cwd, encoding: 'utf8' });
  }

  helmCalls() {
    return readFileSync(join(this.cwd, 'helm-calls'), 'utf8').split('\n').length - 1;
  }

  password(id = 'Secret/auth') {
    return Buffer.from(this.live(id).data.password, 'base64').toString();
  }
}

function withSteps(plan) {
  const acting = plan.steps.filter(({ action }) => action !== 'keep');
  return { ...plan, done: acting.map(({ id }) => shortIds(id)), codes: plan.warnings.map(({ code }) => code) };
}
