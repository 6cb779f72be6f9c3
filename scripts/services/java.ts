import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { run } from './command.ts';
import { installed } from './install.ts';

const COPY_DEPENDENCIES = 'org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies';

/** A small heap and a quick start, at the cost of peak speed. */
export const JVM_FLAGS: readonly string[] = [
  '-Xmx384m',
  '-XX:+UseSerialGC',
  '-XX:TieredStopAtLevel=1',
  '-XX:-UsePerfData',
];

/** The class path of these `group:artifact:version[:classifier]` coordinates and their dependencies. */
export async function installJars(name: string, coordinates: readonly string[]): Promise<string> {
  const folder = await installed(name, coordinates.join('\n'), async (cwd: string): Promise<void> => {
    await writeFile(join(cwd, 'pom.xml'), pom(coordinates));
    const options = ['--batch-mode', '--quiet', '-DincludeScope=runtime', '-DoutputDirectory=lib'];
    await run('mvn', [...options, COPY_DEPENDENCIES], { cwd });
  });
  return join(folder, 'lib', '*');
}

function pom(coordinates: readonly string[]): string {
  const dependencies = coordinates.map((each) => `<dependency>${identity(each)}</dependency>`);
  return `<project>
  <modelVersion>4.0.0</modelVersion>
  ${identity('faucet:service:1')}
  <dependencies>${dependencies.join('')}</dependencies>
</project>
`;
}

function identity(coordinate: string): string {
  const [group, artifact, version, classifier] = coordinate.split(':');
  const named = `<groupId>${group}</groupId><artifactId>${artifact}</artifactId><version>${version}</version>`;
  return classifier === undefined ? named : `${named}<classifier>${classifier}</classifier>`;
}
