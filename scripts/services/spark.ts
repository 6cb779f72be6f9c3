import { join } from 'node:path';
import { run } from './command.ts';
import { installJars } from './java.ts';
import { installPython, pythonIn } from './python.ts';

const JARS = ['io.openlineage:openlineage-spark_2.13:1.53.0', 'org.postgresql:postgresql:42.7.7'];

// One process on loopback, with no web page, that starts quickly.
const SETTINGS = {
  'spark.master': 'local[1]',
  'spark.driver.bindAddress': '127.0.0.1',
  'spark.driver.host': '127.0.0.1',
  'spark.driver.extraJavaOptions': '-XX:+UseSerialGC -XX:TieredStopAtLevel=1 -XX:-UsePerfData',
  'spark.ui.enabled': 'false',
  'spark.sql.shuffle.partitions': '1',
} as const;

export type SparkSubmit = (
  script: string,
  cwd: string,
  env: Readonly<Record<string, string>>,
) => Promise<void>;

/** Gives what runs a PySpark script to its end, with OpenLineage's listener and PostgreSQL's driver at hand. */
export async function installSpark(): Promise<SparkSubmit> {
  const [home, classPath] = await Promise.all([
    installPython('spark'),
    installJars('openlineage-spark', JARS),
  ]);
  const SPARK_HOME = join(home, 'venv/lib/python3.13/site-packages/pyspark');
  const settings = Object.entries({ ...SETTINGS, 'spark.driver.extraClassPath': classPath });
  const options = settings.flatMap(([key, value]) => ['--conf', `${key}=${value}`]);
  return (script, cwd, env) =>
    run(join(SPARK_HOME, 'bin/spark-submit'), [...options, script], {
      cwd,
      env: { SPARK_HOME, SPARK_LOCAL_IP: '127.0.0.1', PYSPARK_PYTHON: pythonIn(home), ...env },
      hasWorkers: true,
    });
}
