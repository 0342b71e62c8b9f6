import { expect, test } from 'vitest';
import { nudgeOverdueCrd } from '../../src/execute/wait/nudge.js';
import { ApiError } from '../../src/kube/api-error.js';
import { passingFaults } from '../../src/kube/retry.js';
import { PART_OF } from '../../src/ownership/marks.js';

test.each([
  ['ours', 'Installing', 11_000, ['true', null]],
  ['ours', 'Installing', 6000, []],
  ['ours', 'NotAccepted', 11_000, []],
  ['theirs', 'Installing', 11_000, []],
])(
  'a CRD of %s that is %s after %i ms gets the annotations %j, although a request is lost',
  async (label, reason, waitedMs, expected) => {
    const live = {
      apiVersion: 'apiextensions.k8s.io/v1',
      kind: 'CustomResourceDefinition',
      metadata: { name: 'kettles.a.test', labels: { [PART_OF]: label } },
      status: { conditions: [{ type: 'Established', status: 'False', reason }] },
    };
    const values = [];
    let requests = 0;
    const write = async ({ patch }) => {
      if (++requests === 2) throw new ApiError(0, 'socket hang up');
      values.push(patch.metadata.annotations['kplan.dev/nudge']);
    };
    const running = { cluster: { write }, marks: { label: 'ours' }, policy: passingFaults(Infinity) };
    expect(await nudgeOverdueCrd(running, live, waitedMs)).toBe(expected.length > 0);
    expect(values).toEqual(expected);
  },
);
