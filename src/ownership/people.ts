/**
 * The field managers, besides kubectl's, of the tools that people edit with. A client that names no manager gets the first
 * word of its user agent: `Mozilla` for a web console, and `node-fetch` for Lens.
 */
const HAND_TOOLS = [
  'k9s',
  'flux',
  'lens',
  'openlens',
  'freelens',
  'node-fetch',
  'headlamp',
  'dashboard',
  'kubernetes-dashboard',
  'mozilla',
];

/** Whether a field manager stands for someone's edit by hand, and not for a controller or a deployment tool. */
export function isPerson(manager: string): boolean {
  const name = manager.toLowerCase();
  return name.startsWith('kubectl') || HAND_TOOLS.includes(name.replace(/\.exe$/, ''));
}
