import createClient from 'openapi-fetch';
import type { paths as CatalogPaths } from './generated/catalog.js';
import type { paths as RecentlyViewedPaths } from './generated/recently-viewed.js';
import type { paths as SuggestPaths } from './generated/suggest.js';
import type { paths as TrendingPaths } from './generated/trending.js';

type Paths = CatalogPaths & RecentlyViewedPaths & SuggestPaths & TrendingPaths;
type Body<Path extends keyof Paths> = Paths[Path]['get'] extends {
  responses: { 200: { content: { 'application/json': infer Json } } };
}
  ? Json
  : never;

/** A route's query. Without `satisfies Query<…>`, openapi-fetch lets a misspelt parameter through. */
export type Query<Path extends keyof Paths> = Paths[Path]['get'] extends {
  parameters: { query?: infer Given };
}
  ? NonNullable<Given>
  : never;

export type Shop = Body<'/v1/shop'>;
export type Card = Body<'/v1/products'>['items'][number];
export type Category = Body<'/v1/categories'>['items'][number];
export type Facets = Body<'/v1/facets'>;
export type Product = Body<'/v1/products/{handle}'>;
export type Variant = Product['variants'][number];

/** The REST API. Paths, parameters and answers are checked against its OpenAPI document. */
export const api = createClient<Paths>();

/** The service answered with an error. */
export class Refusal extends Error {
  constructor(readonly response: Response) {
    super(`${response.url} answered ${response.status}.`);
  }
}

/** The body of a successful call. @throws Refusal */
export async function bodyOf<Data>(call: Promise<{ data?: Data; response: Response }>): Promise<Data> {
  const { data, response } = await call;
  if (data === undefined) throw new Refusal(response);
  return data;
}

/** For what the page can do without: undefined if the call fails, or its feature has been removed. */
export function bodyIfAny<Data>(
  call: Promise<{ data?: Data; response: Response }>,
): Promise<Data | undefined> {
  return bodyOf(call).catch(() => undefined);
}
