import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { type JsonObject, objectAt, objectsAt, textAt, textsAt, tryParseJson } from '../base/json.js';
import { startTrace } from '../base/trace.js';
import { failure, messageOf } from '../model/diagnostic.js';
import type { Host } from '../model/host.js';
import { type ClusterTarget, fileOrData } from './kubeconfig.js';

export interface PluginCredential {
  readonly token?: string;
  readonly cert?: string;
  readonly key?: string;
  readonly expiresAt: number;
}

const INTERACTIVE_MODES = ['Never', 'IfAvailable', 'Always'];

/**
 * Runs a kubeconfig's credential plugin. client-node can too, but it sets no KUBERNETES_EXEC_INFO, cannot be told
 * that a token was refused, and hides the standard error on which plugins print their login address.
 */
export async function runPlugin(target: ClusterTarget, host: Host, signal?: AbortSignal): Promise<PluginCredential> {
  const exec = objectAt(target.user, 'exec');
  const command = textAt(exec, 'command') ?? '';
  const pluginError = (cause: string, hint?: string): Error =>
    failure('credential-plugin', `the credential plugin ${command} of context ${target.context} ${cause}`, { hint });
  const { terminal } = host;
  const mode = textAt(exec, 'interactiveMode') || 'IfAvailable';
  if (!INTERACTIVE_MODES.includes(mode))
    throw pluginError(`has the interactiveMode ${mode}, which is not one of ${INTERACTIVE_MODES.join(', ')}`);
  const interactive = mode !== 'Never' && terminal?.canAsk === true;
  if (mode === 'Always' && !interactive) {
    throw pluginError(
      'has the interactiveMode Always, and standard input is not a terminal or holds the manifests',
      'run kplan in a terminal, with the manifests in files',
    );
  }
  const env = {
    ...host.env,
    ...Object.fromEntries(objectsAt(exec, 'env').map(({ name, value }) => [String(name), String(value ?? '')])),
    KUBERNETES_EXEC_INFO: JSON.stringify(execInfo(exec, target, interactive)),
  };
  // Without its arguments, which often hold a client secret.
  const traceAs = startTrace({ type: 'program', command: [command] });
  let output: string;
  let code: unknown;
  let killedBy: unknown;
  const run = (): Promise<[string, unknown[]]> => {
    const child = spawn(command, textsAt(exec, 'args'), {
      env,
      cwd: host.cwd,
      signal,
      stdio: [interactive ? 'inherit' : 'ignore', 'pipe', 'inherit'],
    });
    // A child of the plugin may outlive it with the pipe open.
    child.once('error', () => child.stdout.destroy());
    return Promise.all([text(child.stdout), once(child, 'close')]);
  };
  try {
    // One that asks nothing may still print.
    [output, [code, killedBy]] = await (terminal ? terminal.lend(run) : run());
    traceAs(String(killedBy ?? `exit ${code}`));
  } catch (error) {
    traceAs('could not be run');
    throw pluginError(`could not be run: ${messageOf(error)}`, textAt(exec, 'installHint'));
  }
  if (killedBy) throw pluginError(`was ended by ${killedBy}`);
  if (code !== 0) throw pluginError(`failed with exit code ${code}`, 'log in again, then retry');
  const status = objectAt(tryParseJson(output), 'status');
  const [token, cert] = [textAt(status, 'token'), textAt(status, 'clientCertificateData')];
  if (!token && !cert) throw pluginError('printed no credential');
  const expiresAt = Date.parse(textAt(status, 'expirationTimestamp') ?? '') || Number.POSITIVE_INFINITY;
  return { token, cert, key: textAt(status, 'clientKeyData'), expiresAt };
}

function execInfo(exec: JsonObject, { server, cluster }: ClusterTarget, interactive: boolean): JsonObject {
  const extension = objectsAt(cluster, 'extensions').find(({ name }) => name === 'client.authentication.k8s.io/exec');
  const authority = exec.provideClusterInfo ? fileOrData(cluster, 'certificate-authority') : undefined;
  const info = {
    ...cluster,
    server,
    'certificate-authority': undefined,
    'certificate-authority-data': authority && Buffer.from(authority).toString('base64'),
    extensions: undefined,
    config: extension?.extension,
  };
  const spec = { interactive, cluster: exec.provideClusterInfo ? info : undefined };
  return { apiVersion: exec.apiVersion, kind: 'ExecCredential', spec };
}
