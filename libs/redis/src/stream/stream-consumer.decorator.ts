import type { ConsumerOptions, Stream, StreamHandler } from './stream.types.js';

export const CONSUMERS = Symbol('stream consumers');

interface Declaration {
  stream: Stream<unknown>;
  options: ConsumerOptions;
  method: string;
}

export type Host = Record<string, StreamHandler<unknown>> & { [CONSUMERS]?: Declaration[] };

/** Makes a singleton provider's method a consumer of `stream`, as `StreamService.consume` does. */
export function StreamConsumer<Payload>(stream: Stream<Payload>, options: ConsumerOptions) {
  return <Method extends StreamHandler<Payload>>(
    prototype: object,
    method: string,
    _descriptor: TypedPropertyDescriptor<Method>,
  ): void => {
    const host = prototype as Host;
    host[CONSUMERS] = [...(host[CONSUMERS] ?? []), { stream, options, method }];
  };
}
