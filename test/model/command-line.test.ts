import { expect, test } from 'vitest';
import { stackCommand } from '../../src/model/command-line.js';

test.each([
  [undefined, ''],
  [['--context', 'arn:aws:eks:eu-west-1:1:cluster/prod'], ' --context arn:aws:eks:eu-west-1:1:cluster/prod'],
  [['--kubeconfig', '/a b/c', '--context', "it's; x"], " --kubeconfig '/a b/c' --context 'it'\\''s; x'"],
])('a command in a hint names the stack, its state namespace and the cluster: %j', (flags, rest) => {
  expect(stackCommand('unlock', { flags }, { name: 'shop', namespace: 'state' })).toBe(
    `\`kplan unlock --stack shop --state-namespace state${rest}\``,
  );
});
