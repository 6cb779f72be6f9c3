import { shellQuoted } from './command.ts';
import { SERVICE_NAMES, type ServiceName, startServices } from './index.ts';

function serviceNamed(text: string): ServiceName {
  const name = SERVICE_NAMES.find((each) => each === text);
  if (name === undefined)
    throw new Error(`Unknown service "${text}". Choose from ${SERVICE_NAMES.join(', ')}.`);
  return name;
}

// The handlers stay, so that a second signal cannot cut the clean-up short.
function interruption(): Promise<unknown> {
  return new Promise((resolve) => {
    for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, resolve);
  });
}

async function main(args: readonly string[]): Promise<void> {
  const names = args.length === 0 ? SERVICE_NAMES : args.map(serviceNamed);
  const interrupted = interruption();
  console.error(`Starting ${names.join(', ')}`);
  const services = await startServices(names);
  for (const [name, value] of Object.entries(services.env))
    console.log(`export ${name}=${shellQuoted(value)}`);
  console.error('Ready. Press Ctrl-C to stop.');

  // Neither signal handlers nor a detached PostgreSQL keep Node running.
  const keepAlive = setInterval((): void => {}, 60_000);
  await interrupted;
  clearInterval(keepAlive);
  await services.stop();
}

await main(process.argv.slice(2)).catch((error: Error): void => {
  console.error(error.message);
  process.exitCode = 1;
});
