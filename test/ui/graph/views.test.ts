import fc from 'fast-check';
import { expect, test } from 'vitest';
import { graphDot, graphMermaid } from '../../../src/ui/graph/drawing.js';
import { graphHtml } from '../../../src/ui/graph/html.js';
import { graphJson } from '../../../src/ui/graph/json.js';
import { graphText } from '../../../src/ui/graph/text.js';
import { whyJson, whyText } from '../../../src/ui/graph/why.js';
import { awkwardText, edge, graph, graphFullOf, node, plain, seeded, shopGraph, UNSAFE } from '../samples.js';

test('text has levels, reasons, waves and dropped edges', () => {
  expect(graphText(shopGraph, plain)).toMatchInlineSnapshot(`
    "Level 1
      Secret/shop/token  outside the input, named at app.yaml:1
      Service/shop/db    app.yaml:1
    Level 2
      Job.batch/shop/migrate  app.yaml:2
          after Secret/shop/token (depends-on: kplan.dev/depends-on)
          after Service/shop/db exists (service: env DB_HOST)
      ── end of wave 0 (1 object) ──
    Level 3
      Deployment.apps/shop/web  app.yaml:3
          after wave 0 (wave 1)

    Dropped, since they would close a loop
      Job.batch/shop/migrate does not wait for Deployment.apps/shop/web
          service: env WEB_URL  app.yaml:9

    3 objects in 3 levels, with 4 edges; 1 dropped.
    "
  `);
});

test('JSON has every end of an edge as a node', () => {
  const { nodes, edges, dropped } = shopGraph;
  expect(JSON.parse(graphJson(shopGraph))).toEqual({ formatVersion: 1, nodes, edges, dropped });
});

test('drawings tell required, inferred and dropped edges apart', () => {
  expect(graphMermaid(shopGraph)).toMatchInlineSnapshot(`
    "flowchart LR
      n0(["Secret/shop/token"])
      n1["Service/shop/db"]
      n2["Job.batch/shop/migrate"]
      n3{{"wave 0"}}
      n4["Deployment.apps/shop/web"]
      n3 -->|"wave 1"| n4
      n0 -->|"depends-on: kplan.dev/depends-on"| n2
      n1 -.->|"service: env DB_HOST"| n2
      n2 -->|"wave 0"| n3
      n4 -.-x|"service: env WEB_URL (dropped)"| n2
    "
  `);
  expect(graphDot(shopGraph)).toContain(
    '"Service/shop/db" -> "Job.batch/shop/migrate" [label="service: env DB_HOST", style=dashed];',
  );
});

test('why looks through barriers, direct neighbours first', () => {
  expect(whyText(shopGraph, 'Deployment.apps/shop/web', plain)).toMatchInlineSnapshot(`
    "Deployment.apps/shop/web  level 3, app.yaml:3

    Waits for
      Job.batch/shop/migrate
          wave 1  (required, until ready, app.yaml:9)
    Waits for, indirectly
      Secret/shop/token, needed by Job.batch/shop/migrate
          depends-on: kplan.dev/depends-on  (required, until ready, app.yaml:9)
      Service/shop/db, needed by Job.batch/shop/migrate
          service: env DB_HOST  (preferred, until it exists, app.yaml:9)

    Nothing waits for it.

    Dropped, since they would close a loop
      Job.batch/shop/migrate does not wait for Deployment.apps/shop/web
          service: env WEB_URL  app.yaml:9
    "
  `);
  expect(JSON.parse(whyJson(shopGraph, 'Service/shop/db'))).toMatchObject({
    formatVersion: 1,
    prerequisites: [],
    dependents: [
      { id: 'Job.batch/shop/migrate', depth: 1, gate: 'exists' },
      { id: 'Deployment.apps/shop/web', depth: 2, prerequisite: 'Job.batch/shop/migrate', reason: 'wave 1' },
    ],
    dropped: [],
  });
});

test('why refuses an id that is not in the graph', () => {
  expect(() => whyText(shopGraph, 'Pod/none', plain)).toThrow('Pod/none is not in the input');
});

test('why follows a very long chain', () => {
  const nodes = Array.from({ length: 30_000 }, (_, at) => node(`Pod/p${at}`, at + 1));
  const edges = nodes.slice(1).map(({ id }, at) => edge(id, `Pod/p${at}`, 'depends-on', 'depends-on'));
  expect(JSON.parse(whyJson(graph(nodes, edges), 'Pod/p0')).dependents.at(-1).depth).toBe(29_999);
});

test('every view is safe to print', () => {
  fc.assert(
    fc.property(awkwardText, (text) => {
      const odd = graphFullOf(text);
      const { id } = odd.nodes[0];
      const views = [graphText, graphJson, graphDot, graphMermaid, graphHtml].map((view) => view(odd, plain));
      expect([...views, whyText(odd, id, plain), whyJson(odd, id)].join('')).not.toMatch(UNSAFE);
    }),
    seeded,
  );
});
