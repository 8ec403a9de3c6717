import { applyDecorators, HttpCode, type INestApplication } from '@nestjs/common';
import { ApiHeader, ApiResponse, DocumentBuilder, type OpenAPIObject, SwaggerModule } from '@nestjs/swagger';
import { z } from 'zod';

const problemSchema = z.looseObject({
  title: z.string(),
  status: z.int(),
  code: z.string().describe('Stable: branch on this.'),
  detail: z.string().describe('What happened and what to do next.'),
  requestId: z.string().optional(),
  errors: z.array(z.object({ field: z.string(), message: z.string() })).optional(),
});

const INTRODUCTION = `Storefront routes come first, and most need no key. For the others, press **Authorize**.

Money is an integer in minor units, such as cents. A paged list has a \`nextCursor\`, to send back as \`cursor\`. Errors are \`application/problem+json\` with a stable \`code\`.`;

/** Sets a route's status, and documents it with the body's schema. */
export function Returns(schema: z.ZodType, status = 200): MethodDecorator {
  return applyDecorators(
    HttpCode(status),
    ApiResponse({ status, description: schema.description ?? 'Success', standardSchema: schema }),
  );
}

/** Documents a route that answers through `sendPublic`: its body, and the 304 for a caller who has it. */
export function ReturnsPublic(schema: z.ZodType): MethodDecorator {
  return applyDecorators(
    Returns(schema),
    ApiHeader({ name: 'If-None-Match', required: false, description: 'The `ETag` of an earlier answer' }),
    ApiResponse({ status: 304, description: 'The answer with that `ETag` still holds' }),
  );
}

/** Documents an error that a route, or each route of a controller, may answer with. */
export function Refuses(status: number | 'default', description: string): MethodDecorator & ClassDecorator {
  const content = { 'application/problem+json': { schema: { $ref: '#/components/schemas/Problem' } } };
  return ApiResponse({ status, description, content });
}

/** Serves the document at /openapi.json, and Swagger UI at /docs from our own files. */
export function serveOpenApi(app: INestApplication): void {
  SwaggerModule.setup('docs', app, () => describeApi(app), {
    jsonDocumentUrl: 'openapi.json',
    raw: ['json'],
    customSiteTitle: 'Hotshelf API',
    swaggerOptions: { validatorUrl: null },
  });
}

function describeApi(app: INestApplication): OpenAPIObject {
  const outline = new DocumentBuilder()
    .setTitle('Hotshelf')
    .setVersion('1')
    .setDescription(INTRODUCTION)
    .addBearerAuth({ type: 'http', bearerFormat: 'key', description: 'ADMIN_API_KEY' }, 'admin')
    .addBearerAuth({ type: 'http', description: 'A JWT whose `sub` is the shopper’s id' }, 'shopper')
    .addApiKey(
      {
        type: 'apiKey',
        in: 'header',
        name: 'X-Visitor-Id',
        description: 'A random UUID that the browser keeps',
      },
      'visitor',
    )
    .build();
  const Problem = z.toJSONSchema(problemSchema, { target: 'openapi-3.0' }) as object;
  const document = SwaggerModule.createDocument(app, {
    ...outline,
    components: { ...outline.components, schemas: { Problem } },
  });
  const paths = Object.entries(document.paths).sort(([a], [b]) => placeOf(a) - placeOf(b));
  return { ...document, paths: Object.fromEntries(paths) };
}

/** Swagger UI keeps the document's order: storefront routes, then admin routes, then health and metrics. */
function placeOf(path: string): number {
  if (!path.startsWith('/v1/')) return 2;
  return path.startsWith('/v1/admin/') ? 1 : 0;
}
