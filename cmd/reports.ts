// The commands that change nothing in the cluster.
import type { CommandModule } from 'yargs';
import type { Graph } from '../src/model/dependency.js';
import { hasChanges, type Plan } from '../src/model/plan.js';
import { defineCommand } from './command.js';
import {
  APPLY_SHAPING,
  format,
  HOOKS_FLAG,
  INPUT_FLAGS,
  inputOptions,
  PLANNING_FLAGS,
  planningOptions,
  refuseFlags,
  STACK_FLAGS,
  stackOptions,
  text,
  toggle,
} from './flags.js';
import { complain, EXIT, print, report, style } from './terminal.js';

const PLAN_VIEWS: Readonly<Record<string, (plans: readonly Plan[]) => Promise<string>>> = {
  text: async (plans) => (await import('../src/ui/plan/text.js')).planText(plans, style()),
  json: async (plans) => (await import('../src/ui/plan/json.js')).planJson(plans),
  markdown: async (plans) => (await import('../src/ui/plan/markdown.js')).planMarkdown(plans),
};

export const planCommand: CommandModule = defineCommand({
  command: 'plan [paths..]',
  describe: 'Show what apply would change; writes nothing',
  flags: {
    ...PLANNING_FLAGS,
    destroy: toggle('Show what destroy would delete', 'Plan:'),
    hooks: HOOKS_FLAG,
    out: text('Save the plan in this file, for apply --plan', 'Plan:'),
    'detailed-exitcode': toggle('Exit with 2 if there are changes', 'Plan:'),
    output: format('text', 'json', 'markdown'),
  },
  examples: [
    ['kplan plan k8s/', 'Compare a folder with the cluster'],
    ['kplan plan k8s/ --out k8s.plan -o markdown', 'Save a plan, and print it for a pull request'],
    ['kplan plan --destroy --stack shop', 'See what removing a stack would delete'],
  ],
  async run(flags) {
    if (flags.destroy)
      refuseFlags(flags, APPLY_SHAPING, 'has no meaning in a destroy', 'narrow a destroy with --target');
    else refuseFlags(flags, ['hooks'], 'is only for a destroy', 'add --destroy, or leave it out');
    const { plan } = await import('../src/workflow/plan.js');
    const plans = await plan({ ...planningOptions(flags), destroy: flags.destroy, hooks: flags.hooks, out: flags.out });
    print((await PLAN_VIEWS[flags.output]?.(plans)) ?? '');
    report(plans.flatMap(({ warnings }) => warnings));
    if (flags.out) complain(`Saved. Carry it out with: kplan apply --plan ${flags.out}\n`);
    return flags['detailed-exitcode'] && plans.some(hasChanges) ? EXIT.changes : EXIT.success;
  },
});

const GRAPH_VIEWS: Readonly<Record<string, (graph: Graph) => Promise<string>>> = {
  text: async (graph) => (await import('../src/ui/graph/text.js')).graphText(graph, style()),
  json: async (graph) => (await import('../src/ui/graph/json.js')).graphJson(graph),
  dot: async (graph) => (await import('../src/ui/graph/drawing.js')).graphDot(graph),
  mermaid: async (graph) => (await import('../src/ui/graph/drawing.js')).graphMermaid(graph),
  html: async (graph) => (await import('../src/ui/graph/html.js')).graphHtml(graph),
};

export const graphCommand: CommandModule = defineCommand({
  command: 'graph [paths..]',
  describe: 'Show what depends on what, and why; needs no cluster',
  flags: { ...INPUT_FLAGS, output: format('text', 'json', 'dot', 'mermaid', 'html') },
  examples: [
    ['kplan graph k8s/', 'List the objects in levels'],
    ['kplan graph k8s/ -o html > graph.html', 'Make a page to explore'],
  ],
  async run(flags) {
    const graph = await (await import('../src/workflow/graph.js')).graph(inputOptions(flags));
    print((await GRAPH_VIEWS[flags.output]?.(graph)) ?? '');
    report(graph.diagnostics);
  },
});

export const whyCommand: CommandModule = defineCommand({
  command: 'why <id> [paths..]',
  describe: 'Show what an object waits for and what waits for it; needs no cluster',
  positionals: { id: 'Such as Deployment.apps/shop/web, or deploy/web' },
  flags: { ...INPUT_FLAGS, output: format('text', 'json') },
  examples: [['kplan why deploy/web k8s/', 'Explain the place of one Deployment']],
  async run(flags) {
    const { graphAround } = await import('../src/workflow/graph.js');
    const { whyJson, whyText } = await import('../src/ui/graph/why.js');
    const { graph, id } = await graphAround(String(flags.id), inputOptions(flags));
    print(flags.output === 'json' ? whyJson(graph, id) : whyText(graph, id, style()));
    report(graph.diagnostics);
  },
});

export const statusCommand: CommandModule = defineCommand({
  command: 'status [paths..]',
  describe: "Show a stack's objects, health and drift; with none named, list the stacks",
  flags: { ...STACK_FLAGS, output: format('text', 'json') },
  examples: [
    ['kplan status', 'List the stacks, or show those of kplan.yaml'],
    ['kplan status --stack shop -n shop', 'Show one stack, with no manifests'],
  ],
  async run(flags) {
    const [{ status }, view] = await Promise.all([import('../src/workflow/status.js'), import('../src/ui/status.js')]);
    const stacks = await status(stackOptions(flags));
    print(flags.output === 'json' ? view.statusJson(stacks) : view.statusText(stacks, style()));
  },
});

export const historyCommand: CommandModule = defineCommand({
  command: 'history [paths..]',
  describe: "List a stack's revisions: when, who, commit, outcome and counts",
  flags: { ...STACK_FLAGS, output: format('text', 'json') },
  examples: [['kplan history --stack shop -n shop', 'See what a rollback could go back to']],
  async run(flags) {
    const { history } = await import('../src/workflow/history.js');
    const view = await import('../src/ui/history.js');
    const stacks = await history(stackOptions(flags));
    print(flags.output === 'json' ? view.historyJson(stacks) : view.historyText(stacks, style()));
  },
});
