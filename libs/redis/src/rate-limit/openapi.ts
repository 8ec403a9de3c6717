import { HttpStatus, RequestMethod } from '@nestjs/common';
import { HTTP_CODE_METADATA, METHOD_METADATA } from '@nestjs/common/constants.js';

/** Where `@nestjs/swagger` looks for responses. The library works without that package. */
const RESPONSES = 'swagger/apiResponse';

const TOO_MANY_REQUESTS = {
  description: 'Over the rate limit',
  headers: { 'Retry-After': { description: 'Seconds to wait', schema: { type: 'integer' } } },
};

/** Adds the 429 to a route's OpenAPI operation, keeping whatever its author has said of it. */
export function documentRefusal(controller: object, handler: object): void {
  // Swagger leaves out the usual success response of a handler that lists any other.
  const responses = responsesOf(handler) ?? { [successStatus(handler)]: { description: '' } };
  const status = HttpStatus.TOO_MANY_REQUESTS;
  const refusal = { ...TOO_MANY_REQUESTS, ...responsesOf(controller)?.[status], ...responses[status] };
  Reflect.defineMetadata(RESPONSES, { ...responses, [status]: refusal }, handler);
}

function responsesOf(holder: object): Record<number, object> | undefined {
  return Reflect.getMetadata(RESPONSES, holder) as Record<number, object> | undefined;
}

function successStatus(handler: object): number {
  const isPost = Reflect.getMetadata(METHOD_METADATA, handler) === RequestMethod.POST;
  const declared = Reflect.getMetadata(HTTP_CODE_METADATA, handler) as number | undefined;
  return declared ?? (isPost ? HttpStatus.CREATED : HttpStatus.OK);
}
