import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from './bundle.ts';
import { generatedFiles } from './generated-files.ts';
import { COMPILED_KERNELS, compiledKernels } from './kernels.ts';

writeFileSync(join(ROOT, COMPILED_KERNELS), await compiledKernels());
for (const [path, text] of generatedFiles()) writeFileSync(join(ROOT, path), text);
