import { expect, test } from 'vitest';
import { traceLine } from '../../src/ui/trace.js';

test.for([
  [{ type: 'stage', name: 'plan', durationMs: 1234.5 }, 'stage    1235 ms  plan\n'],
  [
    { type: 'request', method: 'GET', url: 'https://cluster.test/api', outcome: '200', durationMs: 3.2 },
    'request     3 ms  GET https://cluster.test/api → 200\n',
  ],
  [
    { type: 'program', command: ['sops', 'a\u001b[2J\nb'], outcome: 'exit 1', durationMs: 0 },
    'program     0 ms  sops a\\u001b[2J b → exit 1\n',
  ],
] as const)('a trace is one line, with no escape: %j', ([entry, line]) => {
  expect(traceLine(entry)).toBe(line);
});

test('a flag that is given very many times is shown once', () => {
  const versions = Array.from({ length: 100 }, (_, index) => `--api-versions=a/v${index}`);
  const command = ['helm', 'template', '--values=a', '--values=b', ...versions, '--', 'web'];
  expect(traceLine({ type: 'program', command, outcome: 'exit code 0', durationMs: 1 })).toMatch(
    / helm template --values=a --values=b --api-versions=… -- web → exit code 0\n$/,
  );
});
