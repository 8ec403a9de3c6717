import type { Page } from 'playwright-core';
import { expect, test, vi } from 'vitest';
import { importFile } from '../../tools/importer/import-file.js';
import { startService } from '../support/service.js';
import {
  expectFocus,
  expectHeading,
  expectNoSidewaysScroll,
  expectTexts,
  holdAnswers,
  LAN_HOST,
  newTab,
  open,
  PHONE,
  settled,
} from './browser.js';

const HOME = 'Find your next favourite thing';
const FAILED_REQUEST = /Failed to load resource|Failed to fetch/;

const shop = await startService();
await importFile('apps/product-service/sample-catalog.csv', shop);
// Suggestions follow the import by a moment, and this is its last product.
await vi.waitUntil(async () => (await titlesAt('/v1/search/suggest?q=roll-up dog')).length > 0, 30_000);

async function titlesAt(path: string): Promise<string[]> {
  return (await shop.request('GET', path)).body.items.map((card: any) => card.title);
}
const expectResults = (page: Page) => expectTexts(page.locator('#cards .title'));

async function tabTo(page: Page, name: string) {
  for (let presses = 0; presses < 60; presses++) {
    await page.keyboard.press('Tab');
    const focused = page.locator(':focus');
    expect(await focused.evaluate((element) => getComputedStyle(element).outlineStyle)).toBe('solid');
    if ((await focused.ariaSnapshot()).includes(`"${name}`)) return;
  }
  throw new Error(`Tab never reaches "${name}".`);
}

test('a new shop shows its newest products, and no empty shelf', async () => {
  const page = await newTab(shop);
  await page.goto('/', { waitUntil: 'networkidle' });

  await expectResults(page).toEqual(await titlesAt('/v1/products?limit=12'));
  await expectTexts(page.locator('#total')).toEqual(['187 products']);
  await expectTexts(page.locator('h2')).toEqual(['Categories', 'Price (USD)']);
  expect(await page.locator('#cards .picture svg').count()).toBe(12);
});

test('category, prices, order and page are in the URL, for reloading, sharing and going back', async () => {
  const query = '/v1/products?category=camp-kitchen&minPrice=950&maxPrice=9000&sort=-price';
  const titles = await titlesAt(`${query}&limit=24`);
  const page = await newTab(shop);
  await open(page, '/');

  await page.getByRole('link', { name: 'Camp Kitchen' }).click();
  await expectHeading(page, 'Camp Kitchen');
  await page.getByLabel('Lowest price').fill('9.5');
  await page.getByLabel('Highest price').fill('90');
  await page.getByRole('button', { name: 'Apply' }).click();
  await page.getByLabel('Sort by').selectOption('Highest price');
  await expectResults(page).toEqual(titles.slice(0, 12));
  await page.getByRole('link', { name: 'Next page' }).click();
  await expectResults(page).toEqual(titles.slice(12));
  await page.getByRole('link', { name: 'Previous page' }).click();
  await expectResults(page).toEqual(titles.slice(0, 12));
  await page.goBack();
  await expectResults(page).toEqual(titles.slice(12));

  const friend = await newTab(shop);
  await open(friend, page.url());
  await expectResults(friend).toEqual(titles.slice(12));
  expect(await friend.getByLabel('Lowest price').inputValue()).toBe('9.50');
  expect(await friend.getByLabel('Sort by').inputValue()).toBe('-price');
  await friend.getByRole('link', { name: 'First page' }).click();
  await expectResults(friend).toEqual(titles.slice(0, 12));
});

test('a search offers the categories that have a match, with their counts, and keeps the focus', async () => {
  const page = await newTab(shop);
  const facets = await holdAnswers(page, /facets/);
  await open(page, '/?q=jacket');
  const categories = page.getByRole('navigation', { name: 'Categories' });
  await categories.getByRole('link', { name: 'Outerwear' }).focus();
  await facets.release();

  await expectTexts(categories.getByRole('listitem')).toEqual(['All products', 'Outerwear 3', '9 more']);
  await expectFocus(categories.getByRole('link', { name: 'Outerwear' }));
});

test('a price that cannot be read, or a range that is upside down, is explained and not applied', async () => {
  const page = await newTab(shop);
  await open(page, '/');

  await page.getByLabel('Lowest price').fill('1,000');
  await page.keyboard.press('Enter');
  await expectTexts(page.getByRole('alert')).toEqual(['Write a price like 125.00.']);
  await page.getByLabel('Lowest price').fill('20');
  await page.getByLabel('Highest price').fill('10');
  await page.keyboard.press('Enter');
  await expectTexts(page.getByRole('alert')).toEqual(['The highest price is below the lowest.']);
  expect(page.url()).toBe(`${shop.url}/`);
});

test('the search box is a combobox: arrows choose, Escape closes, Enter opens or searches', async () => {
  const suggested = await titlesAt('/v1/search/suggest?q=jack&limit=6');
  const page = await newTab(shop);
  await open(page, '/');
  const box = page.getByRole('combobox', { name: 'Search products' });
  const options = page.getByRole('listbox').getByRole('option');

  await box.pressSequentially('jack');
  await expectTexts(options.locator('.title')).toEqual(suggested);
  expect(await box.getAttribute('aria-expanded')).toBe('true');
  await box.press('Escape');
  expect([await options.count(), await box.getAttribute('aria-expanded')]).toEqual([0, 'false']);
  await box.press('Enter');
  await expectHeading(page, 'Results for “jack”');
  await expectResults(page).toEqual(await titlesAt('/v1/products?q=jack&limit=12'));

  await box.press('ArrowDown');
  await options.first().waitFor();
  for (const key of ['ArrowUp', 'ArrowDown', 'ArrowDown']) await box.press(key);
  const chosen = page.getByRole('listbox').getByRole('option', { selected: true });
  await expectTexts(chosen.locator('.title')).toEqual([suggested[1]]);
  expect(await box.getAttribute('aria-activedescendant')).toBe(await chosen.getAttribute('id'));
  await box.press('Enter');
  await expectHeading(page, suggested[1]!);
});

test('a shopper with only a keyboard filters, pages, picks a size and comes back to the same link', async () => {
  const page = await newTab(shop);
  await open(page, '/');
  await tabTo(page, 'Skip to the products');
  await page.keyboard.press('Enter');
  await expectFocus(page.getByRole('region', { name: 'Products' }));

  await open(page, '/');
  await tabTo(page, 'Outerwear');
  await page.keyboard.press('Enter');
  await expectFocus(page.getByRole('heading', { name: 'Outerwear' }));
  await tabTo(page, 'Lowest price');
  await page.keyboard.type('60\n');
  await page.waitForURL(/minPrice=6000/);
  await settled(page);
  await expectFocus(page.getByLabel('Lowest price'));
  await tabTo(page, 'Next page');
  await page.keyboard.press('Enter');
  await expectFocus(page.getByRole('region', { name: 'Products' }));

  await tabTo(page, 'Corrie Alpine Shell');
  const scrolled = await page.evaluate(() => scrollY);
  await page.keyboard.press('Enter');
  await expectFocus(page.getByRole('heading', { name: 'Corrie Alpine Shell' }));
  expect(await page.title()).toBe('Corrie Alpine Shell – Hotshelf');
  await expectTexts(page.getByRole('status')).toEqual(['$255.00 was $340.00In stock']);
  await page.keyboard.press('Tab');
  await page.keyboard.press('ArrowRight');
  await expectFocus(page.getByRole('radio', { name: 'M, unavailable', checked: true }));
  await expectTexts(page.locator('.stock')).toEqual(['Sold out']);

  await page.goBack();
  await expectFocus(page.locator('#cards').getByRole('link', { name: 'Corrie Alpine Shell' }));
  expect(await page.evaluate(() => scrollY)).toBe(scrolled);
});

test('reloading keeps the place on the page', async () => {
  const page = await newTab(shop);
  await open(page, '/');
  await page.mouse.wheel(0, 400);
  await page.waitForFunction(() => history.state?.scrollY === 400);
  await page.reload();

  await expect.poll(() => page.evaluate(() => scrollY)).toBe(400);
});

test('an opened product is trending for everyone, and recently viewed for that visitor alone', async () => {
  const page = await newTab(shop);
  for (const handle of ['puddle-dog-coat', 'scout-dog-harness']) {
    await Promise.all([page.waitForResponse(/\/views$/), open(page, `/?product=${handle}`)]);
  }
  await expectTexts(page.locator('#recent .title')).toEqual(['Puddle Dog Coat']);
  await open(page, '/');
  await expectTexts(page.locator('#recent .title')).toEqual(['Scout Dog Harness', 'Puddle Dog Coat']);

  const stranger = await newTab(shop);
  await stranger.goto('/?category=dogs', { waitUntil: 'networkidle' });
  await expectTexts(stranger.locator('#trending .title')).toEqual(['Scout Dog Harness', 'Puddle Dog Coat']);
  expect(await stranger.locator('#recent').isVisible()).toBe(false);
});

test.for(['works', 'is blocked'])(
  'a phone on plain http shops with no sideways scroll when storage %s',
  async (storage) => {
    const page = await newTab({ url: shop.url.replace('127.0.0.1', LAN_HOST) }, PHONE);
    if (storage === 'is blocked') {
      await page.addInitScript(() => {
        Object.defineProperty(window, 'localStorage', {
          get() {
            throw new DOMException('Access is denied', 'SecurityError');
          },
        });
      });
    }
    await open(page, '/');
    expect(await page.evaluate(() => [isSecureContext, 'randomUUID' in crypto])).toEqual([false, false]);
    await expectNoSidewaysScroll(page);

    await page.getByRole('combobox', { name: 'Search products' }).fill('stormline rain j');
    const option = page.getByRole('option', { name: 'Stormline Rain Jacket' });
    expect((await option.boundingBox())!.x).toBeGreaterThan(0);
    await Promise.all([page.waitForResponse(/\/views$/), option.tap()]);
    await expectHeading(page, 'Stormline Rain Jacket');
    await expectNoSidewaysScroll(page);
    await page.getByRole('link', { name: 'Jackets' }).tap();
    await expectTexts(page.locator('#recent .title')).toEqual(['Stormline Rain Jacket']);
    await expectNoSidewaysScroll(page);
  },
);

test('a slow list never replaces a later one', async () => {
  const page = await newTab(shop);
  await open(page, '/');
  const slow = await holdAnswers(page, /products\?category=dogs/);

  await page.getByRole('link', { name: /^Dogs/ }).click();
  await slow.asked();
  expect(await page.locator('main').getAttribute('aria-busy')).toBe('true');
  await page.getByRole('link', { name: /^Footwear/ }).click();
  await expectHeading(page, 'Footwear');
  await slow.release();

  await expectHeading(page, 'Footwear');
  await expectResults(page).toEqual(await titlesAt('/v1/products?category=footwear'));
});

test('slow suggestions never replace later ones', async () => {
  const page = await newTab(shop);
  await open(page, '/');
  const slow = await holdAnswers(page, /suggest\?q=st&/);
  const box = page.getByRole('combobox', { name: 'Search products' });

  await box.fill('st');
  await slow.asked();
  await box.fill('stormline rain j');
  await expectTexts(page.locator('#suggestions .title')).toEqual(['Stormline Rain Jacket']);
  await slow.release();

  await expectTexts(page.locator('#suggestions .title')).toEqual(['Stormline Rain Jacket']);
});

test.for([
  [429, 'That was a little too fast', 'Please try again in 7 seconds.'],
  [503, 'The shop is not available just now', 'Please try again in 7 seconds.'],
  ['nothing', 'We cannot reach the shop', 'Check your connection.'],
] as const)(
  'when the service answers %s the page says so, and can try again',
  async ([status, title, advice]) => {
    const page = await newTab(shop, { expectedErrors: FAILED_REQUEST });
    await page.route('/v1/**', (route) =>
      status === 'nothing' ? route.abort() : route.fulfill({ status, headers: { 'retry-after': '7' } }),
    );
    await open(page, '/');
    await expectHeading(page, title);
    await expectTexts(page.getByRole('alert')).toEqual([advice]);

    await page.unroute('/v1/**');
    await page.getByRole('button', { name: 'Try again' }).click();
    await expectFocus(page.getByRole('heading', { name: HOME }));
  },
);

test.for([
  ['product=no-such-thing', 'We cannot find that product'],
  ['product=.', 'We cannot find that product'],
  ['cursor=cut-sho', 'This link does not work'],
  ['q=zzzzzz', 'No products match'],
  ['category=gone&sort=constructor&minPrice=abc', 'No products match'],
])('the link ?%s says "%s", and leads back to the shop', async ([query, name]) => {
  const page = await newTab(shop, { expectedErrors: FAILED_REQUEST });
  await open(page, `/?${query}`);

  expect(await page.getByRole('heading', { name }).isVisible()).toBe(true);
  await page.getByRole('link', { name: 'See all products' }).click();
  await expectHeading(page, HOME);
});

test('without suggestions, trending and recently viewed, their sections are left out and search still works', async () => {
  const page = await newTab(shop, { expectedErrors: FAILED_REQUEST });
  await page.route(/\/v1\/(search|trending|me)\b/, (route) =>
    route.continue({ url: `${shop.url}/v1/removed` }),
  );
  await Promise.all([page.waitForResponse(/\/views$/), open(page, '/?product=puddle-dog-coat')]);
  await page.goto('/', { waitUntil: 'networkidle' });
  await expectTexts(page.locator('h2')).toEqual(['Categories', 'Price (USD)']);

  const box = page.getByRole('combobox', { name: 'Search products' });
  await Promise.all([page.waitForEvent('response'), box.fill('stormline rain j')]);
  expect(await page.getByRole('listbox').count()).toBe(0);
  await box.press('Enter');
  await expectResults(page).toEqual(['Stormline Rain Jacket']);
});
