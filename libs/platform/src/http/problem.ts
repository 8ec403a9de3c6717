import { HttpException } from '@nestjs/common';

/** One thing wrong with a request. `field` is a path such as `variants.0.price`. */
export interface FieldError {
  field: string;
  message: string;
}

const MAX_LISTED_ERRORS = 20;
const MAX_QUOTED_LENGTH = 300;

/** An error for the caller, sent as `application/problem+json`. `extra` adds top-level members. */
export class Problem extends HttpException {
  /** For the `Retry-After` of a 429 or 503. */
  retryAfterMs?: number;

  constructor(
    status: number,
    readonly code: string,
    detail: string,
    readonly extra: Record<string, unknown> = {},
  ) {
    super(detail, status, { errorCode: code });
  }

  /** The 429 for a limit that a service checks by itself. */
  static tooMany(code: string, detail: string, retryAfterMs: number): Problem {
    return Object.assign(new Problem(429, code, detail), { retryAfterMs });
  }

  /** The 400 for bad input, naming each field and its cause. */
  static invalid(allErrors: FieldError[]): Problem {
    const errors = allErrors.slice(0, MAX_LISTED_ERRORS).map(({ field, message }) => ({
      field: field.slice(0, MAX_QUOTED_LENGTH),
      message: message.slice(0, MAX_QUOTED_LENGTH),
    }));
    const detail = errors.map(({ field, message }) => `${field}: ${message}`).join('; ');
    return new Problem(400, 'invalid_request', detail, { errors });
  }
}
