import { counted, type Run, type RunObserver } from '@faucet/core';
import type { TerminalLogger } from './logger.ts';
import { duration, rate } from './style.ts';

const REDRAW_MS = 200;

/** Keeps one line on the terminal up to date while any row runs. */
export function showProgress(log: TerminalLogger): RunObserver {
  const startTimes = new Map<Run, number>();

  function draw(): void {
    const parts = Array.from(startTimes, ([{ row, counts }, startedAt]) => {
      const elapsed = performance.now() - startedAt;
      const figures = `${counted(counts.written, 'row')}, ${rate(counts.written, elapsed)}, ${duration(elapsed)}`;
      return log.namesRows ? `[${row.id}] ${figures}` : figures;
    });
    log.status(parts.join('  '));
  }

  setInterval(draw, REDRAW_MS).unref();
  return (run) => {
    if (run.mirrorId !== undefined) return { ended(): void {} };
    startTimes.set(run, performance.now());
    return {
      ended(): void {
        startTimes.delete(run);
        draw();
      },
    };
  };
}
