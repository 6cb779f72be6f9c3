import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { chromium } from 'playwright-core';
import { expect, onTestFinished } from 'vitest';

/** Playwright itself turns off Chromium's background networking, updates and sync. */
export function launchChromium() {
  const executablePath = process.env.PATH.split(delimiter)
    .map((folder) => join(folder, 'chromium'))
    .find(existsSync);
  if (executablePath === undefined)
    throw new Error('No chromium on PATH. On Debian: apt-get install chromium');
  return chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'] });
}

/** The test fails if the page asks for what is not its own, opens a dialog or logs an error. */
async function open(browser, url, { offline, isOwn, isExpected = () => false }) {
  const page = await browser.newPage({ viewport: { width: 1600, height: 900 }, offline });
  const faults = [];
  page.on('request', (request) => !isOwn(request.url().split('#')[0]) && faults.push(request.url()));
  page.on('dialog', (dialog) => faults.push(dialog.message()) && dialog.dismiss());
  page.on('pageerror', (error) => faults.push(error.stack));
  page.on(
    'console',
    (message) => message.type() === 'error' && !isExpected(message.text()) && faults.push(message.text()),
  );
  onTestFinished(async () => {
    await page.close();
    expect(faults).toEqual([]);
  });
  await page.goto(url);
  return page;
}

/** Opens a file offline. */
export function openFile(browser, path, hash = '') {
  const url = pathToFileURL(path).href;
  return open(browser, url + hash, { offline: true, isOwn: (asked) => asked === url });
}

/** Opens a lineage server's page, which may ask for no other URL than these, so never for one with a key in it. */
export function openServed(browser, url, hash = '') {
  const own = ['/', '/api/v1/page/view', '/api/v1/page/search'].map((path) => url + path);
  return open(browser, `${url}/${hash}`, {
    isOwn: (asked) => own.includes(asked),
    // Chromium logs each refusal and each lost connection.
    isExpected: (text) => /^Failed to load resource: (net::|.* status of 40[13])/.test(text),
  });
}
