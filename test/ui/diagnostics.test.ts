import fc from 'fast-check';
import { expect, test } from 'vitest';
import { problem, warning } from '../../src/model/diagnostic.js';
import { formatDiagnostics } from '../../src/ui/diagnostics.js';
import { awkwardText, plain, planFullOf, seeded, UNSAFE } from './samples.js';

test('aligns details', () => {
  const details = [
    { resource: 'Deployment.apps/shop/api', source: { file: 'api.yaml', line: 7 }, text: 'depends-on Job/migrate' },
    { resource: 'Job.batch/shop/migrate', source: { file: 'jobs.yaml', line: 6 }, text: 'depends-on Deployment/api' },
  ];
  const cycle = problem('dependency-cycle', 'dependency cycle', { details, hint: 'remove one of these annotations' });
  expect(formatDiagnostics([cycle], plain)).toBe(`error: dependency cycle
  Deployment.apps/shop/api    api.yaml:7   depends-on Job/migrate
  Job.batch/shop/migrate      jobs.yaml:6  depends-on Deployment/api
hint: remove one of these annotations
`);
});

test('prints warnings first, and each place', () => {
  const place = { resource: 'Pod/shop/a', source: { file: 'a.yaml', line: 2 }, stack: 'shop' };
  expect(formatDiagnostics([problem('a', 'bad', place), warning('b', 'odd')], plain)).toBe(
    'warning: odd\n\nerror: bad\n  Pod/shop/a  a.yaml:2  (stack shop)\n',
  );
  expect(formatDiagnostics([], plain)).toBe('');
});

test('cuts a long run of one code, and still shows the others', () => {
  const many = Array.from({ length: 500 }, (_, at) => problem('unknown-field', `field ${at}`));
  const text = formatDiagnostics([...many, problem('yaml-syntax', 'bad indent')], plain);
  expect(text.match(/^error: field/gm)).toHaveLength(20);
  expect(text).toContain('… and 480 more errors like this (unknown-field)\n\nerror: bad indent');
});

test('outside text neither steers the terminal nor starts a line', () => {
  fc.assert(
    fc.property(awkwardText, (text) => {
      const output = formatDiagnostics(planFullOf(text).warnings, plain);
      expect(output).not.toMatch(UNSAFE);
      expect(output.match(/^\S+/gm)).toEqual(['warning:', 'hint:']);
    }),
    seeded,
  );
});
