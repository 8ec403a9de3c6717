import pLimit from 'p-limit';
import { request } from 'undici';
import { CATEGORIES, catalogFile } from '../shop/catalog.js';
import type { Page } from './load.js';

export const PRODUCTS = 10_000;

const DESCRIPTION = 'A light three-layer shell with taped seams for long days in the rain. '.repeat(11);

/** The usual catalog, with a picture and a description that bring a product's body to 1.4 KB. */
export function describedCatalog(): string {
  const [header, ...rows] = catalogFile(PRODUCTS).split('\n');
  return [
    `${header},image,description`,
    ...rows.map((row, index) => `${row},https://images.example/product-${index}.jpg,${DESCRIPTION}`),
  ].join('\n');
}

export const PRODUCT_PATHS = Array.from({ length: PRODUCTS }, (_, index) => `/v1/products/product-${index}`);

/** The first twenty cards of the whole catalog, and of each aisle. */
export function listPaths(sort: string): string[] {
  const filters = ['', ...CATEGORIES.map((category) => `&category=${category}`)];
  return filters.map((filter) => `/v1/products?sort=${sort}${filter}`);
}

/** Asks for each path once, which also fills the server's cache. */
export function fetchPages(url: string, paths: string[]): Promise<Page[]> {
  return pLimit(32).map(paths, async (path, index) => {
    const headers = { 'x-forwarded-for': `198.19.0.${index & 255}` };
    const { statusCode, body } = await request(url + path, { headers });
    if (statusCode !== 200) throw new Error(`${path} gave ${statusCode}: ${await body.text()}`);
    return { path, body: Buffer.from(await body.arrayBuffer()) };
  });
}
