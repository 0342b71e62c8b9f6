import { Writable } from 'node:stream';
import { stripVTControlCharacters } from 'node:util';
import { Box, type Key as InkKey, render, Text, useInput } from 'ink';
import { type ReactElement, useLayoutEffect } from 'react';
import type { Size } from './cells.js';
import { type Frame, GUTTER, type Panel } from './frame.js';

/** The alternate screen, which keeps the scrollback as it was, and brackets round pasted text. */
const ENTER = '\u001b[?1049h\u001b[?2004h';
const LEAVE = '\u001b[?2004l\u001b[?1049l';
const CLEAR = '\u001b[2J\u001b[H';

export interface ScreenOptions {
  readonly stdin: NodeJS.ReadStream;
  readonly stdout: NodeJS.WriteStream;
  readonly colour: boolean;
  readonly onInput: (input: string, flags: InkKey) => void;
}

export interface Screen {
  /** With `afresh`, wipes what a resize left behind. */
  readonly draw: (frame: Frame, afresh: boolean) => void;
  readonly leave: () => void;
}

function Lines({ lines, highlight }: Omit<Panel, 'width'>): ReactElement {
  const rows = lines.map((line, at) => ({ line, at }));
  return (
    <>
      {rows.map(({ line, at }) => (
        <Text key={at} wrap="truncate" inverse={at === highlight}>
          {(at === highlight ? stripVTControlCharacters(line) : line) || ' '}
        </Text>
      ))}
    </>
  );
}

function App({ frame, options }: { readonly frame: Frame; readonly options: ScreenOptions }): ReactElement {
  const { stdin, stdout, colour, onInput } = options;
  useInput(onInput, { isActive: stdin.isTTY === true });
  // ink also unmounts on a fatal signal and on a crash, so the terminal is given back however the program ends.
  useLayoutEffect(() => () => void stdout.write(LEAVE), [stdout]);
  const panels = frame.panels.map((panel, at) => ({ ...panel, at }));
  return (
    <Box flexDirection="column">
      <Lines lines={frame.header} />
      <Box flexDirection={frame.direction} columnGap={GUTTER}>
        {panels.map(({ at, width, lines, highlight }) => (
          <Box key={at} flexDirection="column" width={width} flexShrink={0}>
            <Lines lines={lines} highlight={colour ? highlight : undefined} />
          </Box>
        ))}
      </Box>
      <Lines lines={[frame.footer]} />
    </Box>
  );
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

/** Takes over the terminal until `leave`. */
export function openScreen(first: Frame, options: ScreenOptions): Screen {
  const { stdin, stdout } = options;
  stdout.write(ENTER + CLEAR);
  // The caller paces the frames, so ink draws each at once.
  const settings = { stdin, stdout: withoutHeight(stdout), exitOnCtrlC: false, patchConsole: false, maxFps: 0 };
  const ink = render(<App frame={first} options={options} />, settings);
  return {
    draw: (frame, afresh) => {
      if (afresh) stdout.write(CLEAR);
      ink.rerender(<App frame={frame} options={options} />);
    },
    leave: () => ink.unmount(),
  };
}
