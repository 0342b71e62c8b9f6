import { Box } from 'ink';
import type { ReactElement, ReactNode } from 'react';
import { completion } from '../../progress/state.js';
import { duration, listNames } from '../../progress/wording.js';
import { safeText } from '../../safe-text.js';
import { activityLabels, diagnosticLabels } from '../labels.js';
import { allDiagnostics } from '../rows.js';
import type { ViewState } from '../view-state.js';
import { Fill, Joined, Lines, labelList, ProgressBar, type ScreenProps, Span } from './parts.js';

function DestructiveSteps({ view }: { view: ViewState }): ReactNode {
  const names = view.index.destructive.map(({ step }) => step.resource);
  if (names.length === 0) return null;
  return (
    <Span colour="red">
      <Span bold>Deletes or replaces {names.length}:</Span> {safeText(listNames(names))}
    </Span>
  );
}

function RunProgress({ view: { run, controls, width, now } }: { view: ViewState }): ReactElement {
  const { counts, startedAt } = run;
  const { ended, total } = completion(counts);
  const stopping = controls.interrupts > 0 || counts.cancelled > 0;
  return (
    <Box columnGap={1}>
      <Fill>
        <Span>
          <ProgressBar counts={counts} width={Math.min(40, Math.floor(width / 3))} />{' '}
          <Joined separator="  ">
            <Span bold>{`${ended}/${total}`}</Span>
            {stopping && (
              <Span colour="yellow" bold>
                stopping…
              </Span>
            )}
            {!stopping && startedAt === undefined && 'starting…'}
            {labelList(activityLabels(counts))}
            {labelList(diagnosticLabels(allDiagnostics(run)))}
          </Joined>
        </Span>
      </Fill>
      <Span>{duration(now - (startedAt ?? now))}</Span>
    </Box>
  );
}

export function Header({ view, frame }: ScreenProps): ReactElement {
  return (
    <Box flexDirection="column" height={frame.headerHeight} overflow="hidden">
      <Lines lines={frame.heading} />
      <Box flexDirection="column" flexShrink={0}>
        {view.controls.stage === 'review' ? <DestructiveSteps view={view} /> : <RunProgress view={view} />}
      </Box>
    </Box>
  );
}
