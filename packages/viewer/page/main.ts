import type { PageData } from '../src/model/page-data.ts';
import { App } from './app.ts';
import { restoreTheme } from './elements/header.ts';
import { fileSource, unpack } from './sources/file.ts';
import { ServerSource } from './sources/server.ts';

const FIRST_DEPTH = 2;

function fileApp(data: PageData): App {
  const focus = data.focus === undefined ? undefined : { dataset: data.focus };
  return new App(fileSource(data), { focus, depth: data.depth ?? FIRST_DEPTH });
}

restoreTheme();
const packed = document.getElementById('data')?.textContent;
(packed ? fileApp(await unpack(packed)) : new App(new ServerSource(), { depth: FIRST_DEPTH })).start();
