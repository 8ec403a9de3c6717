import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { type BrowserContextOptions, chromium, type Locator, type Page } from 'playwright-core';
import { expect, onTestFinished } from 'vitest';
import { afterFile } from '../support/cleanup.js';
import type { Service } from '../support/service.js';

/** Leads to this machine, but is no secure context: what a phone gets from a laptop's address. */
export const LAN_HOST = 'laptop.test';
export const PHONE = { viewport: { width: 360, height: 740 }, hasTouch: true };

function findChromium() {
  const names = ['chromium', 'chromium-browser', 'google-chrome'];
  const onPath = (process.env.PATH ?? '')
    .split(delimiter)
    .flatMap((dir) => names.map((name) => join(dir, name)));
  const found = (process.env.CHROMIUM_PATH ? [process.env.CHROMIUM_PATH] : onPath).find(existsSync);
  if (found) return found;
  throw new Error('Found no Chromium. Install it on PATH, or set CHROMIUM_PATH to its program or Chrome’s.');
}

const browser = await chromium.launch({
  executablePath: findChromium(),
  args: ['--disable-quic', '--no-proxy-server', `--host-resolver-rules=MAP ${LAN_HOST} 127.0.0.1`],
});
afterFile(() => browser.close());

interface Visit extends BrowserContextOptions {
  /** The console errors that the test provokes. */
  expectedErrors?: RegExp;
}

/**
 * A new visitor's tab. The test fails if the page logs an error or asks anything of another origin, unless the
 * test itself answers that request with `page.route`.
 */
export async function newTab({ url }: Pick<Service, 'url'>, { expectedErrors, ...options }: Visit = {}) {
  const context = await browser.newContext({ baseURL: url, locale: 'en-US', ...options });
  context.setDefaultTimeout(15_000);
  const faults: string[] = [];
  await context.route(
    ({ origin }) => origin !== url,
    (route) => {
      faults.push(`A request left for ${route.request().url()}`);
      return route.abort();
    },
  );
  const page = await context.newPage();
  page.on('pageerror', (error) => faults.push(error.message));
  page.on('console', (message) => {
    if (message.type() === 'error' && !expectedErrors?.test(message.text())) faults.push(message.text());
  });
  onTestFinished(async () => {
    await context.close();
    expect(faults).toEqual([]);
  });
  return page;
}

export const settled = (page: Page) => page.locator('main[aria-busy=false]').waitFor();

export async function open(page: Page, path: string) {
  await page.goto(path);
  await settled(page);
}

/** Polls the texts of the visible matches. */
export const expectTexts = (locator: Locator) =>
  expect.poll(() => locator.filter({ visible: true }).allTextContents());

export const expectHeading = (page: Page, text: string) => expectTexts(page.locator('h1')).toEqual([text]);

export const expectFocus = (locator: Locator) =>
  expect.poll(() => locator.and(locator.page().locator(':focus')).count()).toBe(1);

export async function expectNoSidewaysScroll(page: Page) {
  expect(
    await page.locator('html').evaluate((root) => root.scrollWidth - root.clientWidth),
  ).toBeLessThanOrEqual(0);
}

/** Holds back the answers to matching requests. `release` resolves once the page has had time to act on one. */
export async function holdAnswers(page: Page, url: RegExp) {
  let open = () => {};
  const gate = new Promise<void>((resolve) => (open = resolve));
  let answered: Promise<unknown> | undefined;
  await page.route(
    url,
    (route) => (answered = gate.then(async () => route.fulfill({ response: await route.fetch() }))),
  );
  return {
    asked: () => expect.poll(() => answered !== undefined).toBe(true),
    async release() {
      open();
      await answered;
      await page.evaluate(() => fetch('/v1/shop').then((reply) => reply.json()));
    },
  };
}
