import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { run } from './command.ts';
import { installed } from './install.ts';

const PIP_OPTIONS = ['--quiet', '--no-deps', '--no-compile', '--no-input', '--disable-pip-version-check'];

export function pythonIn(home: string): string {
  return join(home, 'venv/bin/python');
}

/** Makes `venv` in this folder, and runs `pip install` there with these arguments. */
export async function createVenv(cwd: string, pipArguments: readonly string[]): Promise<void> {
  // pyenv runs only the versions that are selected.
  await run('python3.13', ['-m', 'venv', 'venv'], { cwd, env: { PYENV_VERSION: '3.13' } });
  await run(pythonIn(cwd), ['-m', 'pip', 'install', ...pipArguments], { cwd });
}

/** The cached folder whose `venv` has what `NAME-requirements.txt` pins. `finish` completes a new install. */
export async function installPython(name: string, finish?: (home: string) => Promise<void>): Promise<string> {
  const requirements = fileURLToPath(new URL(`${name}-requirements.txt`, import.meta.url));
  return installed(name, await readFile(requirements, 'utf8'), async (cwd: string): Promise<void> => {
    await createVenv(cwd, [...PIP_OPTIONS, '-r', requirements]);
    await finish?.(cwd);
  });
}
