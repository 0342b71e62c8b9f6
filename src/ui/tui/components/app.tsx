import { Box } from 'ink';
import type { ReactElement } from 'react';
import { Header } from './header.js';
import { KeyBar } from './key-bar.js';
import { List } from './list.js';
import { Pane } from './pane.js';
import type { ScreenProps } from './parts.js';

/** The whole screen. Like every component below it, a pure function of the state and its layout. */
export function App({ view, frame }: ScreenProps): ReactElement {
  // Here and in each part, overflow is hidden: ink's cut through a double-width character leaves one cell too many.
  return (
    <Box flexDirection="column" width={view.width} overflow="hidden">
      <Header view={view} frame={frame} />
      <Box flexDirection={frame.list.width < view.width ? 'row' : 'column'} justifyContent="space-between">
        <List view={view} frame={frame} />
        <Pane view={view} frame={frame} />
      </Box>
      <KeyBar view={view} />
    </Box>
  );
}
