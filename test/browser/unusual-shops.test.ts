import { expect, onTestFinished, test } from 'vitest';
import { create } from '../catalog/shop.js';
import { startService } from '../support/service.js';
import {
  expectFocus,
  expectHeading,
  expectNoSidewaysScroll,
  expectTexts,
  newTab,
  open,
  PHONE,
} from './browser.js';

const shop = await startService();
const productLink = ({ handle }: { handle: string }) => `/?${new URLSearchParams({ product: handle })}`;

test('an empty shop says that it is empty', async () => {
  const page = await newTab(shop);
  await open(page, '/');

  await expectTexts(page.locator('h2')).toEqual(['Price (USD)', 'The shelves are empty']);
});

test('markup in a product’s text stays text, everywhere that it is shown', async () => {
  const markup = '<img src=x onerror=alert(1)>';
  const title = `Hostile ${markup}`;
  const category = '<img src=x onerror=alert(1) ';
  const variants = [{ price: 100, options: { [markup]: markup } }];
  await create(shop, { title, vendor: markup, categories: [category], variants });
  await expect
    .poll(async () => (await shop.request('GET', '/v1/search/suggest?q=hostile')).body.items)
    .toHaveLength(1);
  const page = await newTab(shop);
  await open(page, `/?q=${encodeURIComponent(markup)}`);
  await expectHeading(page, `Results for “${markup}”`);

  await page.getByRole('combobox', { name: 'Search products' }).fill('hostile');
  await expectTexts(page.locator('#suggestions .title')).toEqual([title]);
  await Promise.all([page.waitForResponse(/\/views$/), page.locator('#suggestions li').click()]);
  await expectTexts(page.locator('#product').locator('.vendor, h1, legend, label')).toEqual([
    markup,
    title,
    markup,
    markup,
  ]);
  await page.getByRole('link', { name: category }).click();
  await expectHeading(page, category.trim());
  await expectTexts(page.locator('.card .title')).toEqual([title, title, title]);
  expect(await page.locator('img:not(.brand img)').count()).toBe(0);
});

test('a description keeps its text and structure and nothing else, even if it arrives unsanitised', async () => {
  const product = await create(shop, { title: 'Described' });
  const descriptionHtml =
    '<h1 id="query">Care</h1><p onclick="alert(1)">Wash <b>cold</b> &amp; <a href="javascript:alert(1)">dry</a>' +
    '<img src="https://tracker.test/pixel" onerror="alert(1)"></p><ul><li>&lt;i&gt;</li></ul><iframe src="/docs"></iframe>';
  // The browser reports the handlers as it parses them, even in an inert document.
  const page = await newTab(shop, { expectedErrors: /inline event handler/ });
  await page.route('/v1/products/described', (route) =>
    route.fulfill({ json: { ...product, descriptionHtml } }),
  );
  await open(page, productLink(product));

  expect(await page.locator('.description').innerHTML()).toBe(
    '<h2>Care</h2><p>Wash <b>cold</b> &amp; dry</p><ul><li>&lt;i&gt;</li></ul>',
  );
});

test.for(['抹茶 碗', 'Чайник 100%', 'إبريق شاي'])('the link to "%s" survives a reload', async (title) => {
  await create(shop, { title, categories: [`${title} > C++`] });
  const page = await newTab(shop);
  await open(page, '/');
  await page.locator('#cards').getByRole('link', { name: title }).click();
  await page.reload();
  await expectHeading(page, title);

  await page.getByRole('link', { name: 'C++' }).click();
  await page.reload();
  await expectTexts(page.locator('#cards .title')).toEqual([title]);
});

test('options choose the variant, which the link keeps; one that a variant leaves out may be anything', async () => {
  const product = await create(shop, {
    title: 'Hoodie',
    variants: [
      { price: 1000, options: { Colour: 'Red', Size: 'S' }, stock: 0 },
      { price: 2000, options: { Colour: 'Green', Size: 'L' } },
      { price: 3000, options: { Colour: 'Blue' } },
    ],
  });
  const page = await newTab(shop);
  await open(page, productLink(product));
  const offer = page.getByRole('status');
  await expectTexts(offer).toEqual(['$20.00In stock']);

  for (const [value, text] of [
    ['Blue', '$30.00In stock'],
    ['Red', 'Not made in this combination'],
    ['S', '$10.00Sold out'],
  ] as const) {
    await page.getByText(value, { exact: true }).click();
    await expectTexts(offer).toEqual([text]);
  }
  await page.reload();
  await expectTexts(page.locator('label:has(:checked)')).toEqual(['Red', 'S']);
});

test('images show from their own host, with no referrer, and a drawing replaces one that is gone', async () => {
  const images = ['https://cdn.test/front.svg', 'http://cdn.test/back.svg', 'https://cdn.test/gone.svg'];
  const product = await create(shop, { title: 'Pictured', images: images.map((url) => ({ url })) });
  const page = await newTab(shop, { expectedErrors: /status of 404/ });
  onTestFinished(async () => {
    await shop.admin('DELETE', `/v1/admin/products/${product.id}`);
  });
  const referrers = new Set<string | undefined>();
  await page.route('https://cdn.test/*', (route) => {
    referrers.add(route.request().headers().referer || undefined);
    const body = '<svg xmlns="http://www.w3.org/2000/svg" width="40" height="30"/>';
    return route.fulfill(
      route.request().url().includes('gone') ? { status: 404 } : { contentType: 'image/svg+xml', body },
    );
  });
  await open(page, productLink(product));
  const large = page.getByRole('img', { name: 'Pictured' });
  const loaded = () => large.evaluate((image: HTMLImageElement) => [image.src, image.naturalWidth]);

  await expect.poll(loaded).toEqual(['https://cdn.test/front.svg', 40]);
  await page.getByRole('button', { name: 'Show image 2' }).click();
  await expect.poll(loaded).toEqual(['https://cdn.test/back.svg', 40]);
  await expect.poll(() => page.locator('.thumbnails svg').count()).toBe(1);
  expect([...referrers]).toEqual([undefined]);
});

test('the longest texts and prices fit a phone', async () => {
  const long = 'W'.repeat(255);
  const product = await create(shop, {
    title: 'W'.repeat(1000),
    vendor: long,
    categories: [long],
    descriptionHtml: `<table><tr>${`<td>${long}</td>`.repeat(5)}</tr></table>`,
    variants: [{ price: 9_999_999_999_999, compareAtPrice: 10_000_000_000_000, options: { [long]: long } }],
  });
  const page = await newTab(shop, PHONE);

  for (const path of [productLink(product), '/', `/?category=${long.toLowerCase()}`, `/?q=${long}`]) {
    await page.goto(path, { waitUntil: 'networkidle' });
    await expectNoSidewaysScroll(page);
  }
  expect((await page.locator('#cards .card').boundingBox())!.height).toBeLessThan(320);
});

test('of hundreds of categories, the largest dozen show until the rest are asked for', async () => {
  for (const hundred of [1, 2, 3]) {
    const categories = Array.from({ length: 100 }, (_, index) => `Parts > No ${hundred * 100 + index}`);
    await create(shop, { categories });
  }
  await create(shop, { categories: ['Parts > No 350'] });
  const page = await newTab(shop);
  await open(page, '/?category=parts');
  const links = page.getByRole('navigation', { name: 'Categories' }).getByRole('link', { name: /^No / });
  expect(await links.count()).toBe(12);
  await expectTexts(links.last()).toEqual(['No 350 2']);

  await page.getByRole('button', { name: '288 more' }).press('Enter');
  await expectFocus(links.nth(11));
  await expectTexts(links.nth(250)).toEqual(['No 350 2']);
  await links.last().click();
  await expectHeading(page, 'No 399');
  await expectTexts(page.locator('[aria-current] span')).toEqual(['No 399']);
});

test('a deep category is in view on a phone, and its long name can be read on a desktop', async () => {
  const name = 'Cases and Clips for Older Models';
  await create(shop, { categories: [`Telephones > Telephone Accessories > Protection > ${name}`] });
  const path = '/?category=telephones/telephone-accessories/protection/cases-and-clips-for-older-models';
  const [phone, desktop] = [await newTab(shop, PHONE), await newTab(shop)];
  for (const page of [phone, desktop]) await open(page, path);

  const rightEdge = () =>
    phone.locator('[aria-current]').evaluate((link) => link.getBoundingClientRect().right);
  await expect.poll(rightEdge).toBeLessThanOrEqual(PHONE.viewport.width);
  expect(
    await desktop.locator('[aria-current] span').evaluate((text) => text.scrollWidth - text.clientWidth),
  ).toBe(0);
});

test.for([
  ['JPY', '1005', '¥1,005'],
  ['KWD', '1.005', 'KWD\u00a01.005'],
])('in %s, a filter of %s finds the product that costs %s', async ([currency, typed, shown]) => {
  const abroad = await startService({ SHOP_CURRENCY: currency });
  for (const price of [1004, 1005, 1006]) await create(abroad, { variants: [{ price }] });
  const page = await newTab(abroad);
  await open(page, '/');

  await page.getByLabel('Lowest price').fill(typed!);
  await page.getByLabel('Highest price').fill(typed!);
  await page.keyboard.press('Enter');
  await expectTexts(page.locator('#cards .price')).toEqual([shown]);
});
