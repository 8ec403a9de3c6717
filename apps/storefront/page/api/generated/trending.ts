// Generated from /openapi.json by `npx vitest run test/storefront --update`.

export interface paths {
  '/v1/trending': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    get: operations['TrendingController_list'];
    put?: never;
    post?: never;
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
}
export type webhooks = Record<string, never>;
export interface components {
  schemas: {
    Problem: {
      title: string;
      status: number;
      /** @description Stable: branch on this. */
      code: string;
      /** @description What happened and what to do next. */
      detail: string;
      requestId?: string;
      errors?: {
        field: string;
        message: string;
      }[];
    } & {
      [key: string]: unknown;
    };
  };
  responses: never;
  parameters: never;
  requestBodies: never;
  headers: never;
  pathItems: never;
}
export type $defs = Record<string, never>;
export interface operations {
  TrendingController_list: {
    parameters: {
      query?: {
        category?: string;
        limit?: number;
      };
      header?: {
        /** @description The `ETag` of an earlier answer */
        'If-None-Match'?: string;
      };
      path?: never;
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description Success */
      200: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/json': {
            items: {
              /** Format: uuid */
              id: string;
              handle: string;
              title: string;
              vendor: string | null;
              /** @enum {string} */
              status: 'active' | 'unlisted' | 'draft' | 'archived';
              tags: string[];
              categories: {
                slug: string;
                path: string[];
              }[];
              images: {
                url: string;
                alt: string | null;
              }[];
              currency: string;
              minPrice: number;
              maxPrice: number;
              compareAtPrice: number | null;
              available: boolean;
              /** Format: date-time */
              updatedAt: string;
            }[];
          };
        };
      };
      /** @description The answer with that `ETag` still holds */
      304: {
        headers: {
          [name: string]: unknown;
        };
        content?: never;
      };
      /** @description Over the rate limit; wait for Retry-After seconds */
      429: {
        headers: {
          /** @description Seconds to wait */
          'Retry-After'?: number;
          [name: string]: unknown;
        };
        content: {
          'application/problem+json': components['schemas']['Problem'];
        };
      };
      /** @description Bad input (a 400 whose `errors` name each field and cause; 413, 414, 415 or 431), or a 5xx */
      default: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/problem+json': components['schemas']['Problem'];
        };
      };
    };
  };
}
