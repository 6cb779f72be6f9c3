import { installPython, pythonIn } from './python.ts';

/** The path of a Python that has the official OpenLineage client. */
export async function openLineagePython(): Promise<string> {
  return pythonIn(await installPython('openlineage'));
}
