import type { ArgumentMetadata, PipeTransform } from '@nestjs/common';
import { Problem } from './problem.js';

/**
 * Applies the schema of `@Body({ schema })`, `@Query({ schema })` and `@Param('id', { schema })`.
 * Nest's own pipe does not tell which parameter failed, and our errors name the field.
 */
export class SchemaPipe implements PipeTransform {
  async transform(value: unknown, { schema, type, data: name }: ArgumentMetadata): Promise<unknown> {
    if (!schema) return value;
    const result = await schema['~standard'].validate(value);
    if (!result.issues) return result.value;

    throw Problem.invalid(
      result.issues.map(({ path = [], message }) => {
        const keys = path.map((step) => String(typeof step === 'object' ? step.key : step));
        return { field: (name ? [name, ...keys] : keys).join('.') || type, message };
      }),
    );
  }
}
