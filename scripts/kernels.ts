import { fileURLToPath } from 'node:url';
import { main as compile } from 'assemblyscript/asc';

export const COMPILED_KERNELS = 'packages/files/src/kernels/compiled.ts';

const FLAGS = ['-O3', '--converge', '--enable=simd', '--runtime=stub', '--importMemory', '--noAssert'];

/** The kernels as a module of the source, so that tests and the bundle need no build step and no file. */
export async function compiledKernels(): Promise<string> {
  let binary: Uint8Array | undefined;
  const baseDir = fileURLToPath(new URL('../packages/files', import.meta.url));
  const { error, stderr } = await compile(
    ['kernels/index.ts', '--baseDir', baseDir, '--outFile=kernels.wasm', ...FLAGS],
    {
      writeFile(_name: string, contents: Uint8Array | string): void {
        binary = contents as Uint8Array;
      },
    },
  );
  if (error) throw new Error(`the kernels do not compile:\n${stderr}`);
  const base64 = Buffer.from(binary!).toString('base64');
  return `// Generated from packages/files/kernels by \`npm run generate\`.\n\nexport const KERNELS_BASE64: string =\n  '${base64}';\n`;
}
