import type { Invocation } from './invocations.ts';
import type { RunSettings } from './settings.ts';

/**
 * Warns of each row that reads a file which its run appends to. Nothing is lost, since a file is read as of
 * its last commit, but it is seldom meant: most often a glob has reached the output.
 */
export async function warnOfOwnOutput(
  invocations: readonly Invocation[],
  { context, sideFiles = [] }: RunSettings,
): Promise<void> {
  for (const { row, source, sink, deadLetterSink } of invocations) {
    const written = new Set([sink.destination?.id, deadLetterSink?.destination?.id, ...sideFiles]);
    for (const path of (await source.reads?.()) ?? []) {
      if (written.has(path))
        context.log.warn(
          `${path} is both read and added to, so each run reads what the earlier ones wrote. Unless that is meant, write where no glob of the source reaches.`,
          { row: row.id },
        );
    }
  }
}
