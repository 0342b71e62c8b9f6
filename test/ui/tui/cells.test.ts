import { expect, test } from 'vitest';
import { shortId } from '../../../src/ui/tui/cells.js';

test.each([
  ['Deployment.apps/shop/web', 24, 'Deployment.apps/shop/web'],
  ['Deployment.apps/shop/web', 20, 'Deployment/shop/web'],
  ['Deployment.apps/shop/web', 16, 'Deployment/…/web'],
  ['CustomResourceDefinition.apiextensions.k8s.io/kettles.example.com', 40, 'crd/kettles.example.com'],
  ['ConfigMap/shop/dashboard.of.the.nodes', 21, 'ConfigMap/….the.nodes'],
])('%s in %d cells is %s', (id, width, short) => expect(shortId(id, width)).toBe(short));
