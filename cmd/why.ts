import type { CommandModule } from 'yargs';
import { defineCommand } from './command.js';
import { format, INPUT_FLAGS, inputOptions } from './flags.js';
import { EXIT, print, report, style } from './terminal.js';

export const whyCommand: CommandModule = defineCommand({
  command: 'why <id> [paths..]',
  describe: 'Show what an object waits for and what waits for it; needs no cluster',
  positionals: { id: 'Such as Deployment.apps/shop/web, or deploy/web' },
  flags: { ...INPUT_FLAGS, output: format('text', 'json') },
  examples: [['kplan why deploy/web k8s/', 'Explain the place of one Deployment']],
  async run(flags) {
    const { offlineGraph, resolveIds } = await import('../src/workflow/input.js');
    const { whyJson, whyText } = await import('../src/ui/graph/why.js');
    const { graph, resources } = await offlineGraph(inputOptions(flags));
    const ids = graph.nodes.filter(({ type }) => type !== 'barrier').map(({ id }) => id);
    const [id = ''] = resolveIds([String(flags.id)], ids, resources, flags.namespace);
    print(flags.output === 'json' ? whyJson(graph, id) : whyText(graph, id, style()));
    report(graph.diagnostics);
    return EXIT.success;
  },
});
