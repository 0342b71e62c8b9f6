import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { breakCycles, findCycles } from '../../graph/cycles.js';
import { levelsOf } from '../../graph/levels.js';
import { componentRoots, reachable } from '../../graph/reach.js';

const edge = (dependent, prerequisite, rank = 1) => ({
  dependent: `${dependent}`,
  prerequisite: `${prerequisite}`,
  rank,
});
const parse = (text) => text.split(' ').map((pair) => edge(...pair.split('>')));
const print = (edges) => edges.map((one) => `${one.dependent}>${one.prerequisite}`).join(' ');
const ring = (size) => Array.from({ length: size }, (_, index) => edge(index, (index + 1) % size));
const byRank = (one) => one.rank;

const node = fc.nat(9);
const graphs = fc
  .uniqueArray(fc.tuple(node, node, fc.nat(3)), { maxLength: 35, size: 'max', selector: String })
  .map((rows) => rows.filter(([a, b, rank]) => rank > 0 || a > b).map((row) => edge(...row)));
const check = (property) => fc.assert(property, { seed: 7, numRuns: 400 });

describe('findCycles', () => {
  test.for([
    ['1>2 2>3', []],
    ['1>1', ['1>1']],
    ['3>1 2>3 1>2 4>1 3>0', ['1>2 2>3 3>1']],
    ['1>2 2>3 3>4 4>1 4>3', ['3>4 4>3']],
    ['5>6 6>5 6>1 1>2 2>1', ['1>2 2>1', '5>6 6>5']],
  ])('%s', ([edges, loops]) => {
    expect(findCycles(parse(edges)).map(print)).toEqual(loops);
  });

  test('finds a real loop exactly when there is one', () => {
    check(
      fc.property(graphs, (edges) => {
        const loops = findCycles(edges);
        const cyclic = edges.some((one) => reachable([one.prerequisite], edges, 'prerequisites').has(one.dependent));
        expect(loops.length > 0).toBe(cyclic);
        for (const loop of loops) {
          expect(loop.map((hop) => hop.prerequisite)).toEqual([...loop.slice(1), loop[0]].map((hop) => hop.dependent));
        }
      }),
    );
  });
});

describe('breakCycles', () => {
  test('drops the weakest edge of a loop and nothing else', () => {
    const { dropped } = breakCycles([edge(1, 2, 0), edge(2, 3, 5), edge(3, 1, 2), edge(4, 1, 9)], byRank);
    expect(print(dropped)).toBe('2>3');
  });

  test('leaves no loop, and drops only what closes one with edges at least as strong', () => {
    check(
      fc.property(graphs, (edges) => {
        const { kept, dropped } = breakCycles(edges, byRank);
        expect(findCycles(kept)).toEqual([]);
        expect(kept.length + dropped.length).toBe(edges.length);
        for (const one of dropped) {
          const stronger = kept.filter(({ rank }) => rank <= one.rank);
          expect(one.rank).toBeGreaterThan(0);
          expect(reachable([one.prerequisite], stronger, 'prerequisites')).toContain(one.dependent);
        }
      }),
    );
  });

  test('does not depend on the order of the edges', () => {
    check(
      fc.property(graphs, (edges) => {
        expect(breakCycles(edges.toReversed(), byRank).dropped.toReversed()).toEqual(
          breakCycles(edges, byRank).dropped,
        );
      }),
    );
  });
});

describe('levelsOf', () => {
  test('counts the longest way down, and ignores unknown nodes', () => {
    const levels = levelsOf(['1', '2', '3', 'constructor'], parse('3>1 3>2 2>1 1>9 constructor>1'));
    expect(Object.fromEntries(levels)).toEqual({ 1: 1, 2: 2, 3: 3, constructor: 2 });
  });

  test('gives a barrier the level of its last prerequisite', () => {
    const levels = levelsOf(['1', '2', 'a', 'b'], parse('1>a b>1 2>b'), (id) => /\d/.test(id));
    expect(Object.fromEntries(levels)).toEqual({ a: 0, 1: 1, b: 1, 2: 2 });
  });
});

test('reachable goes either way and includes the start', () => {
  const edges = parse('1>2 2>3 4>2');
  expect([...reachable(['1'], edges, 'prerequisites')]).toEqual(['1', '2', '3']);
  expect([...reachable(['2'], edges, 'dependents')]).toEqual(['2', '1', '4']);
});

test('reachable gives all of the start first, and ids may be any text', () => {
  const edges = parse('root>9 root>2 constructor>__proto__ 9>7');
  const reached = reachable(['constructor', 'root', 'alone'], edges, 'prerequisites');
  expect([...reached]).toEqual(['constructor', 'root', 'alone', '__proto__', '9', '2', '7']);
});

test('componentRoots joins nodes whichever way their edges run', () => {
  const roots = componentRoots(['1', '2', '3', '4', '5'], parse('1>3 4>3 5>2'));
  expect(Object.fromEntries(roots)).toEqual({ 1: '1', 2: '2', 3: '1', 4: '1', 5: '2' });
});

test('a very long chain overflows nothing', () => {
  const edges = ring(30_000);
  const { kept, dropped } = breakCycles(edges, byRank);
  expect(findCycles(edges)[0]).toHaveLength(30_000);
  expect(dropped).toHaveLength(1);
  const nodes = reachable(['0'], edges, 'dependents');
  expect(new Set(levelsOf(nodes, kept).values()).size).toBe(30_000);
});
