import { join } from 'node:path';
import { run } from '../../scripts/services/command.ts';
import { installed } from '../../scripts/services/install.ts';
import { createVenv } from '../../scripts/services/python.ts';

/** The folder of a virtual environment that has these packages from PyPI. */
export async function pythonPackages(name: string, requirements: readonly string[]): Promise<string> {
  const home = await installed(name, requirements.join(), (cwd) =>
    createVenv(cwd, ['--quiet', ...requirements]),
  );
  return join(home, 'venv');
}

/** The folder of the programs of a crate, built in release mode with only these features. */
export async function cratePrograms(
  crate: string,
  version: string,
  features: readonly string[],
): Promise<string> {
  const args = [
    'install',
    `${crate}@${version}`,
    '--locked',
    '--no-default-features',
    '--features',
    features.join(),
  ];
  const home = await installed(crate, args.join(), (cwd) => run('cargo', [...args, '--root', cwd], { cwd }));
  return join(home, 'bin');
}
