import { expect, test } from 'vitest';
import { arrange } from '../../../src/ui/graph/arrange.js';
import { foldGraph } from '../../../src/ui/graph/cards.js';
import { edge, graph, node } from '../samples.js';

/** Node `at` waits for the earlier nodes that `prerequisites` gives. */
function generated(count, prerequisites) {
  const [nodes, edges] = [[], []];
  for (let at = 0; at < count; at++) {
    const earlier = [...new Set(prerequisites(at))]
      .filter((index) => index >= 0 && index < at)
      .map((index) => nodes[index]);
    nodes.push(node(`Pod/shop/p${at}`, 1 + Math.max(0, ...earlier.map(({ level }) => level))));
    for (const { id } of earlier) edges.push(edge(`Pod/shop/p${at}`, id, 'service', 'env'));
  }
  return graph(
    nodes.sort((a, b) => a.level - b.level),
    edges,
  );
}

const tangle = (at) => [7919, 104_729, 15_485_863].map((prime) => prime % (at + 1));

test.each([
  ['nothing', 0, () => []],
  ['a small tangle', 60, tangle],
  ['a chain within the budget', 340, (at) => [at - 1]],
  ['a chain', 5000, (at) => [at - 1]],
  ['a star', 5000, () => [0]],
  ['a tree', 5000, (at) => [Math.floor(at / 3)]],
  ['pairs', 5000, (at) => (at % 2 ? [at - 1] : [])],
  ['a tangle', 5000, tangle],
])('%s of %i nodes: all on the page, no overlap, prerequisites to the left', (_, count, prerequisites) => {
  const { cards, bundles } = foldGraph(generated(count, prerequisites));
  const { corners, width, height } = arrange(cards, bundles);
  const boxes = cards.map((card) => {
    const { x, y } = corners.get(card);
    return { x, y, right: x + card.width, bottom: y + card.height };
  });
  const overlap = (a, b) => a !== b && a.x < b.right && b.x < a.right && a.y < b.bottom && b.y < a.bottom;
  expect(cards.flatMap((card) => card.members)).toHaveLength(count);
  expect(boxes.filter((box) => !(box.x >= 0 && box.y >= 0 && box.right <= width && box.bottom <= height))).toEqual([]);
  expect(boxes.some((a) => boxes.some((b) => overlap(a, b)))).toBe(false);
  expect(bundles.some(({ prerequisite, dependent }) => corners.get(prerequisite).x >= corners.get(dependent).x)).toBe(
    false,
  );
});

test('objects share a card only when kind and neighbours agree', () => {
  const nodes = [
    ...['ConfigMap/a', 'ConfigMap/b', 'ConfigMap/c', 'Secret/d'].map((id) => node(id, 1)),
    node('Pod/e', 2),
  ];
  const edges = ['ConfigMap/a', 'ConfigMap/b', 'Secret/d'].map((id) => edge('Pod/e', id, 'reference', 'volume'));
  const { cards, bundles } = foldGraph(graph(nodes, edges));
  expect(cards.map((card) => card.members.map(({ name }) => name).join())).toEqual(['a,b', 'c', 'd', 'e']);
  expect(bundles.flatMap((bundle) => bundle.edges)).toEqual(edges);
});
