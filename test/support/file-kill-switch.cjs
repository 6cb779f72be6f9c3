// Preloaded into the CLI. It lists each change under the folder `out`, in the file `steps`, and sends itself
// SIGKILL before the one that KILL_AT gives by number or by the start of its name. An append is two steps.
// A step whose name is FAIL_AT fails.
const fs = require('node:fs');
const { syncBuiltinESMExports } = require('node:module');
const { extname } = require('node:path');

const steps = [];

function step(name) {
  const at = process.env.KILL_AT;
  if (steps.push(name) === Number(at) || name.startsWith(at)) process.kill(process.pid, 'SIGKILL');
  if (name === process.env.FAIL_AT) throw new Error('the disk broke');
}

for (const name of ['writeFile', 'link', 'rename', 'rm']) {
  const original = fs.promises[name];
  fs.promises[name] = async (path, ...rest) => {
    if (String(path).includes('/out/')) step(`${name} ${extname(path)}`);
    return original(path, ...rest);
  };
}

for (const [name, shown] of [
  ['writeFileSync', 'writeFile'],
  ['unlinkSync', 'rm'],
]) {
  const original = fs[name];
  fs[name] = (path, ...rest) => {
    if (String(path).includes('/out/')) step(`${shown} ${extname(path)}`);
    return original(path, ...rest);
  };
}

const { open } = fs.promises;
fs.promises.open = async (...given) => {
  const handle = await open(...given);
  const appendFile = handle.appendFile.bind(handle);
  handle.appendFile = async (bytes) => {
    if (bytes.length === 0) return;
    step('append');
    const cut = Math.floor(bytes.length * 0.7);
    await appendFile(bytes.subarray(0, cut));
    step('mid-append');
    await appendFile(bytes.subarray(cut));
  };
  return handle;
};
syncBuiltinESMExports();
process.on('exit', () => fs.writeFileSync('steps', steps.join('\n')));
