import chalk from 'chalk';
import { renderToString } from 'ink';
import { createElement } from 'react';
import { initialState, reduce } from '../../../src/ui/progress/state.js';
import { styleFor } from '../../../src/ui/style.js';
import { App } from '../../../src/ui/tui/components/app.js';
import { press } from '../../../src/ui/tui/controls.js';
import { frameOf } from '../../../src/ui/tui/frame.js';
import { keyReader } from '../../../src/ui/tui/keys.js';
import { indexPlans } from '../../../src/ui/tui/plan-index.js';
import { initialControls, type ViewState } from '../../../src/ui/tui/view-state.js';
import { START, shop } from '../progress/runs.js';

/** The TUI without a terminal: a review, or a run if there are events. */
export function view({ plans = [shop], events = [], width = 80, height = 23, colour = false } = {}) {
  const run = events.reduce(reduce, initialState(plans));
  const controls = initialControls(events.length > 0 ? 'run' : 'review');
  const style = styleFor(colour);
  let state: ViewState = {
    run,
    index: indexPlans(run),
    controls,
    now: START + 3000,
    width,
    height,
    style,
    hasKeys: true,
  };
  const read = keyReader();
  const verdicts = [];
  const send = (key) => {
    const pressed = press(state.controls, key, () => frameOf(state));
    state = { ...state, controls: pressed.controls };
    if (pressed.verdict) verdicts.push(pressed.verdict);
  };
  const screen = () => {
    chalk.level = colour ? 1 : 0;
    return renderToString(createElement(App, { view: state, frame: frameOf(state) }), { columns: width });
  };
  const self = {
    verdicts,
    text: screen,
    /** The layout, and the rendered lines as header, body and footer. */
    frame: () => {
      const [frame, lines] = [frameOf(state), screen().split('\n')];
      const panels = [{ width, lines: lines.slice(frame.headerHeight, -1) }];
      return { ...frame, header: lines.slice(0, frame.headerHeight), panels, footer: lines.at(-1) };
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
    with: (changes: (state: ViewState) => Partial<ViewState>) => {
      state = { ...state, ...changes(state) };
      return self;
    },
  };
  return self;
}
