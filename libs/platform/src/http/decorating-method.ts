/** Lets a parameter decorator apply method decorators to the route that it is used on. */
export function decoratingMethod(...decorators: MethodDecorator[]): ParameterDecorator {
  return (prototype, method) => {
    const descriptor = Object.getOwnPropertyDescriptor(prototype, method!)!;
    for (const decorate of decorators) decorate(prototype, method!, descriptor);
  };
}
