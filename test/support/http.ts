export interface RequestOptions {
  /** Text and bytes are sent as they are; anything else as JSON. */
  body?: unknown;
  headers?: Record<string, string>;
  signal?: AbortSignal;
}

export interface Reply {
  status: number;
  /** Read as `headers.etag` or `headers['retry-after']`: names are in lower case. */
  headers: Record<string, string>;
  /** Parsed when the reply is JSON, otherwise text. */
  body: any;
}

/** A function that sends requests to `url`, each with `commonHeaders`. */
export function httpClient(url: string, commonHeaders: Record<string, string> = {}) {
  return async (
    method: string,
    path: string,
    { body, headers, signal }: RequestOptions = {},
  ): Promise<Reply> => {
    const isRaw = body === undefined || typeof body === 'string' || body instanceof Uint8Array;
    const sent = new Headers(isRaw ? {} : { 'content-type': 'application/json' });
    for (const [name, value] of Object.entries({ ...commonHeaders, ...headers })) sent.set(name, value);
    const response = await fetch(url + path, {
      method,
      headers: sent,
      body: isRaw ? (body as RequestInit['body']) : JSON.stringify(body),
      redirect: 'manual',
      signal,
    });
    const text = await response.text();
    const isJson = text !== '' && /[/+]json\b/.test(response.headers.get('content-type') ?? '');
    return {
      status: response.status,
      headers: Object.fromEntries(response.headers),
      body: isJson ? JSON.parse(text) : text,
    };
  };
}
