// Generated from /openapi.json by `npx vitest run test/storefront --update`.

export interface paths {
  '/v1/shop': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    get: operations['ShopController_get'];
    put?: never;
    post?: never;
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/categories': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    get: operations['ListingController_categories'];
    put?: never;
    post?: never;
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/facets': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    get: operations['ListingController_facets'];
    put?: never;
    post?: never;
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/products': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    get: operations['ListingController_list'];
    put?: never;
    post?: never;
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/products/{handle}': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    get: operations['ProductsController_get'];
    put?: never;
    post?: never;
    delete?: never;
    options?: never;
    head?: never;
    patch?: never;
    trace?: never;
  };
  '/v1/products/{handle}/views': {
    parameters: {
      query?: never;
      header?: never;
      path?: never;
      cookie?: never;
    };
    get?: never;
    put?: never;
    post: operations['ViewsController_record'];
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
    Category: {
      slug: string;
      name: string;
      count: number;
      children: components['schemas']['Category'][];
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
  ShopController_get: {
    parameters: {
      query?: never;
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
            currency: string;
            currencyExponent: number;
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
  ListingController_categories: {
    parameters: {
      query?: never;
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
            items: components['schemas']['Category'][];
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
  ListingController_facets: {
    parameters: {
      query?: {
        minPrice?: number;
        maxPrice?: number;
        category?: string[];
        vendor?: string[];
        tag?: string[];
        available?: boolean[];
        onSale?: boolean[];
        q?: string;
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
            total: number;
            vendors: {
              value: string;
              count: number;
            }[];
            tags: {
              value: string;
              count: number;
            }[];
            categories: {
              value: string;
              count: number;
            }[];
            price: {
              min: number | null;
              max: number | null;
            };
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
  ListingController_list: {
    parameters: {
      query?: {
        minPrice?: number;
        maxPrice?: number;
        category?: string[];
        vendor?: string[];
        tag?: string[];
        available?: boolean[];
        onSale?: boolean[];
        q?: string;
        limit?: number;
        cursor?: string;
        sort?: 'newest' | 'relevance' | 'price' | '-price' | 'title';
        ids?: string[];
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
            nextCursor: string | null;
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
  ProductsController_get: {
    parameters: {
      query?: never;
      header?: {
        /** @description The `ETag` of an earlier answer */
        'If-None-Match'?: string;
      };
      path: {
        handle: string;
      };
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
            descriptionHtml: string;
            options: {
              name: string;
              values: string[];
            }[];
            variants: {
              /** Format: uuid */
              id: string;
              sku: string | null;
              options: {
                [key: string]: string;
              };
              price: number;
              compareAtPrice: number | null;
              image: string | null;
              available: boolean;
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
      /** @description The storefront has no product with this handle or id */
      404: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/problem+json': components['schemas']['Problem'];
        };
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
  ViewsController_record: {
    parameters: {
      query?: never;
      header?: never;
      path: {
        handle: string;
      };
      cookie?: never;
    };
    requestBody?: never;
    responses: {
      /** @description The view was taken */
      204: {
        headers: {
          [name: string]: unknown;
        };
        content?: never;
      };
      /** @description The token is not valid */
      401: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/problem+json': components['schemas']['Problem'];
        };
      };
      /** @description The storefront has no product with this handle or id */
      404: {
        headers: {
          [name: string]: unknown;
        };
        content: {
          'application/problem+json': components['schemas']['Problem'];
        };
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
