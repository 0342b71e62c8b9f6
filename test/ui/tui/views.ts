import { initialState, reduce } from '../../../src/ui/progress/state.js';
import { styleFor } from '../../../src/ui/style.js';
import { catalogOf } from '../../../src/ui/tui/catalog.js';
import { press } from '../../../src/ui/tui/controls.js';
import { frameOf } from '../../../src/ui/tui/frame.js';
import { keyReader } from '../../../src/ui/tui/keys.js';
import { initialControls, type Scene } from '../../../src/ui/tui/scene.js';
import { START, shop } from '../progress/runs.js';

/** The TUI without a terminal: a review, or a run if there are events. */
export function view({ plans = [shop], events = [], width = 80, height = 23, colour = false } = {}) {
  const run = events.reduce(reduce, initialState(plans));
  const controls = initialControls(events.length > 0 ? 'run' : 'review');
  const style = styleFor(colour);
  let scene: Scene = { run, catalog: catalogOf(run), controls, now: START + 3000, width, height, style, hasKeys: true };
  const read = keyReader();
  const verdicts = [];
  const send = (key) => {
    const pressed = press(scene.controls, key, () => frameOf(scene));
    scene = { ...scene, controls: pressed.controls };
    if (pressed.verdict) verdicts.push(pressed.verdict);
  };
  const self = {
    verdicts,
    frame: () => frameOf(scene),
    text: () => {
      const { header, panels, footer } = frameOf(scene);
      return [...header, ...panels.flatMap(({ lines }) => lines), footer].map((line) => line.trimEnd()).join('\n');
    },
    /** Keys that are typed one by one. */
    keys: (...names: string[]) => {
      for (const name of names) send({ name, origin: 'typed' });
      return self;
    },
    /** What ink hands over, read by read. */
    reads: (...inputs: string[]) => {
      for (const input of inputs) read(input, { return: input === '\r' }).forEach(send);
      return self;
    },
    with: (changes: (scene: Scene) => Partial<Scene>) => {
      scene = { ...scene, ...changes(scene) };
      return self;
    },
  };
  return self;
}
