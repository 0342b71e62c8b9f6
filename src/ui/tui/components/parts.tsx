import { Box, Text } from 'ink';
import { Children, createContext, type PropsWithChildren, type ReactElement, type ReactNode, useContext } from 'react';
import { completion, type RunState } from '../../progress/state.js';
import type { Colour } from '../../style.js';
import type { Size } from '../cells.js';
import type { Frame } from '../frame.js';
import type { Label } from '../labels.js';
import type { ViewState } from '../view-state.js';

export interface ScreenProps {
  readonly view: ViewState;
  readonly frame: Frame;
}

/** True inside the selected row, whose text is inverse and has no colour. */
export const Selected = createContext(false);

/** Text on one line, cut with an ellipsis where it does not fit. */
export function Span({ colour, bold, children }: PropsWithChildren<{ colour?: Colour; bold?: boolean }>): ReactElement {
  const plain = colour === 'dim' ? { bold, dimColor: true } : { bold, color: colour };
  return (
    <Text wrap="truncate" {...(useContext(Selected) ? { inverse: true } : plain)}>
      {children}
    </Text>
  );
}

/** The children that are there, with `separator` between them. */
export function Joined({ separator, children }: PropsWithChildren<{ separator: string }>): ReactNode {
  return Children.toArray(children).flatMap((child, at) => (at > 0 ? [separator, child] : child));
}

/** `3 running, 1 failed`, or nothing. */
export function labelList(labels: readonly Label[]): ReactNode {
  const spans = labels.map(({ text, colour }) => (
    <Span key={text} colour={colour}>
      {text}
    </Span>
  ));
  return spans.length > 0 && <Joined separator=", ">{spans}</Joined>;
}

/** Takes the width that its siblings leave, so that it is the first to be cut. */
export function Fill({ children }: PropsWithChildren): ReactElement {
  return (
    <Box flexGrow={1} flexBasis={0}>
      {children}
    </Box>
  );
}

/** Lines that are already wrapped and coloured. */
export function Lines({ lines }: { lines: readonly string[] }): ReactNode {
  return [...lines.entries()].map(([at, line]) => (
    <Box key={at} height={1} flexShrink={0}>
      <Span>{line}</Span>
    </Box>
  ));
}

const TOP_BORDER = { borderStyle: 'single', borderBottom: false, borderLeft: false, borderRight: false } as const;

interface PanelProps extends Size {
  readonly title: ReactNode;
  /** The index of the first line in sight, and how many there are in all. */
  readonly first: number;
  readonly total: number;
}

/** A scrolled window under a rule, which has its title and, if not all fits, the range in sight. */
export function Panel({ width, height, title, first, total, children }: PropsWithChildren<PanelProps>): ReactNode {
  if (height === 0) return null;
  const room = Math.max(1, height - 1);
  return (
    <Box flexDirection="column" width={width} height={height} flexShrink={0} overflow="hidden">
      <Box height={1} flexShrink={0}>
        <Span>
          <Span colour="dim">─</Span>
          {title && <> {title} </>}
        </Span>
        <Fill>
          <Box flexGrow={1} {...TOP_BORDER} borderDimColor />
          <Span colour="dim">{total > room && ` ${first + 1}-${Math.min(total, first + room)} of ${total} `}─</Span>
        </Fill>
      </Box>
      {children}
    </Box>
  );
}

/** Each part has a glyph of its own, so that the bar reads without colour, and any part at all takes a cell. */
export function ProgressBar({ counts, width }: { counts: RunState['counts']; width: number }): ReactNode {
  const { total } = completion(counts);
  const cells = (count: number): number => (count === 0 ? 0 : Math.max(1, Math.floor((count / total) * width)));
  const parts: { colour: Colour; glyph: string; size: number }[] = [
    { colour: 'green', glyph: '█', size: cells(counts.succeeded) },
    { colour: 'red', glyph: '▚', size: cells(counts.failed + counts.skipped + counts.cancelled) },
    { colour: 'cyan', glyph: '▒', size: cells(counts.running) },
    { colour: 'dim', glyph: '░', size: total === 0 ? width : cells(counts.pending) },
  ];
  const largest = parts.reduce((a, b) => (b.size > a.size ? b : a));
  largest.size = Math.max(0, largest.size + width - parts.reduce((sum, { size }) => sum + size, 0));
  return parts.map(({ colour, glyph, size }) => (
    <Span key={glyph} colour={colour}>
      {glyph.repeat(size)}
    </Span>
  ));
}
