import { Writable } from 'node:stream';
import chalk from 'chalk';
import { type Key as InkKey, render, useInput } from 'ink';
import { type ReactElement, useLayoutEffect } from 'react';
import type { Size } from './cells.js';
import { App } from './components/app.js';
import type { ScreenProps } from './components/parts.js';

/** The alternate screen, which keeps the scrollback as it was, and bracketed paste. */
const ENTER = '\u001b[?1049h\u001b[?2004h';
const LEAVE = '\u001b[?2004l\u001b[?1049l';
const CLEAR = '\u001b[2J\u001b[H';

interface ScreenOptions {
  readonly stdin: NodeJS.ReadStream;
  readonly stdout: NodeJS.WriteStream;
  readonly colour: boolean;
  readonly onInput: (input: string, flags: InkKey) => void;
}

export interface Screen {
  /** With `clear`, first wipes what a resize left behind. */
  readonly draw: (props: ScreenProps, clear: boolean) => void;
  /** The only way out of ink. */
  readonly leave: () => void;
}

function Root({ options, ...props }: ScreenProps & { readonly options: ScreenOptions }): ReactElement {
  const { stdin, stdout, onInput } = options;
  useInput(onInput, { isActive: stdin.isTTY === true });
  // ink also unmounts on a fatal signal and on a crash, so the terminal is given back however the program ends.
  useLayoutEffect(() => () => void stdout.write(LEAVE), [stdout]);
  return <App {...props} />;
}

/** The room for a frame. ink ends each frame with a line break, which takes the last row. */
export function sizeOf(stdout: NodeJS.WriteStream): Size {
  return { width: stdout.columns || 80, height: Math.max(2, (stdout.rows || 24) - 1) };
}

/** ink erases the scrollback when a window shrinks below its last frame, so it is never told the height. */
function withoutHeight(stdout: NodeJS.WriteStream): NodeJS.WriteStream {
  const stream = new Writable({
    decodeStrings: false,
    write(text: string, _encoding, done) {
      stdout.write(text);
      done();
    },
  });
  const traits = { isTTY: { value: true }, columns: { get: () => sizeOf(stdout).width } };
  return Object.defineProperties(stream, traits) as NodeJS.WriteStream;
}

/** Takes over the terminal until `leave`. The alternate screen has no scrollback, so nothing is `<Static>`. */
export function openScreen(first: ScreenProps, options: ScreenOptions): Screen {
  const { stdin, stdout, colour } = options;
  // ink colours through chalk, whose own detection ignores NO_COLOR.
  chalk.level = colour ? 1 : 0;
  stdout.write(ENTER + CLEAR);
  // The caller paces the frames, so ink draws each at once.
  const settings = { stdin, stdout: withoutHeight(stdout), exitOnCtrlC: false, patchConsole: false, maxFps: 0 };
  const ink = render(<Root {...first} options={options} />, settings);
  return {
    draw: (props, clear) => {
      if (clear) stdout.write(CLEAR);
      ink.rerender(<Root {...props} options={options} />);
    },
    leave: () => ink.unmount(),
  };
}
