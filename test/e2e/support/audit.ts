import { closeSync, fstatSync, openSync, readSync } from 'node:fs';

export interface AuditedRequest {
  /** As RBAC names it: a server-side apply is a `patch`. */
  readonly verb: string;
  /** The impersonated user, if there is one. */
  readonly user: string;
  readonly userAgent: string;
  /** The plural, such as `configmaps`. Absent for discovery. */
  readonly resource?: string;
  readonly subresource?: string;
  readonly namespace?: string;
  readonly name?: string;
  /** Read from the URL: the log does not hold the body, where a delete can also ask for a dry run. */
  readonly dryRun: boolean;
  readonly code: number;
  /** When the server received it, in milliseconds since 1970. */
  readonly at: number;
  readonly uri: string;
}

function readFrom(path: string, offset: number): string {
  const file = openSync(path, 'r');
  try {
    const bytes = Buffer.alloc(fstatSync(file).size - offset);
    return bytes.toString('utf8', 0, readSync(file, bytes, 0, bytes.length, offset));
  } finally {
    closeSync(file);
  }
}

/** The requests that were completed after the log was `offset` bytes long, in the order of their completion. */
export function readAudit(path: string, offset: number, containing = ''): AuditedRequest[] {
  // Either end can fall inside a line that the server is writing.
  const lines = readFrom(path, offset).split('\n').slice(0, -1);
  return lines
    .filter((line) => line.startsWith('{"kind":"Event"') && line.includes(containing))
    .map((line) => JSON.parse(line))
    .filter((event) => event.stage === 'ResponseComplete')
    .map((event) => ({
      verb: event.verb,
      user: (event.impersonatedUser ?? event.user).username,
      userAgent: event.userAgent ?? '',
      resource: event.objectRef?.resource,
      subresource: event.objectRef?.subresource,
      namespace: event.objectRef?.namespace,
      name: event.objectRef?.name,
      dryRun: /[?&]dryRun=/.test(event.requestURI),
      code: event.responseStatus?.code,
      at: Date.parse(event.requestReceivedTimestamp),
      uri: event.requestURI,
    }));
}
