import { expect, test } from 'vitest';
import { formatDiagnostics } from '../../src/ui/diagnostics.js';
import { graphDot, graphMermaid } from '../../src/ui/graph/drawing.js';
import { graphHtml } from '../../src/ui/graph/html.js';
import { graphJson } from '../../src/ui/graph/json.js';
import { graphText } from '../../src/ui/graph/text.js';
import { eventJson } from '../../src/ui/json-document.js';
import { planJson } from '../../src/ui/plan/json.js';
import { planMarkdown } from '../../src/ui/plan/markdown.js';
import { planText } from '../../src/ui/plan/text.js';
import { plainProgress } from '../../src/ui/progress/plain.js';
import { graphFullOf, plain, planFullOf } from './samples.js';

/** By runner: what it looks for in a line, and a text that has it. */
const RUNNERS = {
  'GitHub Actions': [/^\s*::[^:]*::/, '::stop-commands::x'],
  'GitHub Actions, old form': [/##\[/, 'a ##[add-mask]x'],
  'Azure Pipelines': [/##vso\[/, 'a ##vso[task.setvariable variable=x]y'],
  TeamCity: [/##teamcity\[/, "a ##teamcity[buildStatus status='SUCCESS']"],
  // biome-ignore lint/suspicious/noControlCharactersInRegex: the marker ends with ESC [0K
  GitLab: [/section_(start|end):\d+:.*\r\u001b\[0K/s, 'section_start:1:x[collapsed=true]\r\u001b[0K'],
  Buildkite: [/^(---|\+\+\+|~~~|\^\^\^)\s/, '--- x\n+++ x\n~~~ x\n^^^ +++\n-- x\n++ x'],
} as const;

function failedStep(text: string) {
  const plan = planFullOf(text);
  const [{ id: step, resource, action }] = plan.steps;
  const about = { at: '2026-01-01T00:00:00Z', stack: plan.stack, step, resource, action };
  const diagnosis = { cause: 'crash-loop', message: text, pod: text, events: [text], logs: [text, ` \t${text}`] };
  const error = { severity: 'error', code: 'unhealthy', message: text };
  return [
    { ...about, type: 'step.started' },
    { ...about, type: 'step.waiting', message: text },
    { ...about, type: 'step.diagnosed', diagnosis, holdsUp: [text] },
    { ...about, type: 'step.failed', durationMs: 1, error, diagnosis, holdsUp: [text] },
  ];
}

function progress(text: string) {
  const written: string[] = [];
  const write = (chunk: string) => void written.push(chunk);
  const view = plainProgress([planFullOf(text)], { out: write, err: write, style: plain });
  for (const event of failedStep(text)) view.onEvent(event);
  view.close();
  return written.join('');
}

const VIEWS = {
  progress,
  events: (text) => failedStep(text).map(eventJson).join(''),
  diagnostics: (text) => formatDiagnostics(planFullOf(text).warnings, plain),
  planText: (text) => planText([planFullOf(text)], plain),
  planMarkdown: (text) => planMarkdown([planFullOf(text)]),
  planJson: (text) => planJson([planFullOf(text)]),
  graphText: (text) => graphText(graphFullOf(text), plain),
  ...Object.fromEntries(
    [graphJson, graphDot, graphMermaid, graphHtml].map((view) => [view.name, (text) => view(graphFullOf(text))]),
  ),
};

test.for(Object.keys(VIEWS))("no line of %s is a CI runner's command", async (view) => {
  for (const [command, text] of Object.values(RUNNERS)) {
    expect(text).toMatch(command);
    const lines = (await VIEWS[view](text)).split('\n');
    expect(lines.length).toBeGreaterThan(2);
    expect(lines.filter((line) => command.test(line))).toEqual([]);
  }
});

test.for(Object.entries(RUNNERS))('an event keeps the value of a command for %s', ([, [, text]]) => {
  for (const event of failedStep(text)) expect(JSON.parse(eventJson(event))).toMatchObject(event);
});
