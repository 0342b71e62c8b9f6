import { expect, test } from 'vitest';
import { z } from 'zod';
import { PROJECT } from '../../src/project/schema.js';

test('the published JSON Schema is current (vitest --update writes it again)', async () => {
  const schema = z.toJSONSchema(PROJECT, { target: 'draft-7' });
  await expect(`${JSON.stringify(schema, null, 2)}\n`).toMatchFileSnapshot('../../docs/kplan.schema.json');
});
