import type { RunEvent } from '../../model/event.js';
import type { Inspect } from '../../model/health.js';
import type { Plan } from '../../model/plan.js';
import { initialState, reduce } from '../progress/state.js';
import { styleFor } from '../style.js';
import { catalogOf } from './catalog.js';
import { press, type Verdict } from './controls.js';
import { type Frame, frameOf } from './frame.js';
import { inspector } from './inspector.js';
import { type Key, keyReader } from './keys.js';
import { initialControls, type Look } from './scene.js';
import { openScreen, type Screen, sizeOf } from './screen.js';
import { scrollbackText } from './scrollback.js';

export interface TuiOptions {
  readonly plans: readonly Plan[];
  readonly stdin: NodeJS.ReadStream;
  readonly stdout: NodeJS.WriteStream;
  readonly colour: boolean;
  readonly inspect: Inspect;
  /** Called for each Ctrl-C outside the review. A terminal in raw mode sends no SIGINT. */
  readonly onInterrupt: () => void;
}

export interface Tui {
  /** Shows the plans and waits for a verdict. With no keys to answer with, they are declined. */
  readonly review: () => Promise<Verdict>;
  readonly onEvent: (event: RunEvent) => void;
  /** Restores the terminal and prints the summary. Safe at any time, and more than once. */
  readonly close: () => Promise<void>;
}

const FRAME_MS = 100;
/** The pause after a frame is at least this many times what it cost, which bounds drawing's share of the run. */
const REST_FACTOR = 15;
const SLOWEST_FRAME_MS = 1000;

/** The full-screen view of a review and a run. Events only update the state; frames are drawn on a timer. */
export function openTui({ plans, stdin, stdout, colour, inspect, onInterrupt }: TuiOptions): Tui {
  const style = styleFor(colour);
  const hasKeys = stdin.isTTY === true;
  let run = initialState(plans);
  const catalog = catalogOf(run);
  let controls = initialControls('run');
  let look: Look | undefined;
  let screen: Screen | undefined;
  let timer: NodeJS.Timeout | undefined;
  let answer: ((verdict: Verdict) => void) | undefined;
  let resized = false;
  let closed = false;

  const layOut = (): Frame =>
    frameOf({ run, catalog, controls, look, style, hasKeys, now: Date.now(), ...sizeOf(stdout) });
  const drawIn = (delayMs: number): void => {
    clearTimeout(timer);
    if (!closed) timer = setTimeout(draw, delayMs);
  };
  const watch = inspector(inspect, (latest) => {
    look = latest;
    drawIn(0);
  });
  const readKeys = keyReader();

  function draw(): void {
    const start = performance.now();
    const frame = layOut();
    controls = { ...controls, top: frame.top };
    if (screen) screen.draw(frame, resized);
    else {
      const onInput = (...input: Parameters<typeof readKeys>): void => readKeys(...input).forEach(onKey);
      screen = openScreen(frame, { stdin, stdout, colour, onInput });
    }
    resized = false;
    const row = frame.rows[frame.cursor];
    watch(controls.tab === 'logs' && row?.type === 'step' ? row.entry : undefined);
    const rest = (performance.now() - start) * REST_FACTOR;
    if (controls.stage === 'run') drawIn(Math.min(SLOWEST_FRAME_MS, Math.max(FRAME_MS, rest)));
  }

  function settle(verdict: Verdict): void {
    answer?.(verdict);
    answer = undefined;
    if (verdict === 'approved') controls = initialControls('run');
  }

  function onKey(key: Key): void {
    // Between a refusal and `close`, the review is still on the screen but must take no second answer.
    if (closed || (controls.stage === 'review' && !answer)) return;
    const pressed = press(controls, key, layOut);
    controls = pressed.controls;
    if (pressed.verdict && answer) settle(pressed.verdict);
    else if (pressed.verdict === 'interrupted') {
      controls = { ...controls, interrupts: controls.interrupts + 1 };
      onInterrupt();
    }
    drawIn(0);
  }

  const onResize = (): void => {
    resized = true;
    drawIn(0);
  };
  stdout.on('resize', onResize);
  drawIn(0);

  return {
    review: () => {
      if (!hasKeys || closed) return Promise.resolve('declined');
      controls = initialControls('review');
      drawIn(0);
      return new Promise((resolve) => {
        answer = resolve;
      });
    },
    onEvent: (event) => {
      run = reduce(run, event);
    },
    close: async () => {
      if (closed) return;
      closed = true;
      clearTimeout(timer);
      watch(undefined);
      stdout.off('resize', onResize);
      screen?.leave();
      settle('interrupted');
      await new Promise((resolve) => stdout.write(scrollbackText(run, Date.now(), style), resolve));
    },
  };
}
