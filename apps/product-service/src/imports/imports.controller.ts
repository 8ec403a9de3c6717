import type { Readable } from 'node:stream';
import { AdminOnly, IdempotencyKey, Refuses, Returns, StreamedBody } from '@hotshelf/platform';
import { Controller, Get, Param, Post, Query } from '@nestjs/common';
import { idSchema } from '../catalog/products/product-input.schemas.js';
import {
  type AcceptedImport,
  acceptedImportSchema,
  type ImportQuery,
  importQuerySchema,
  type ImportReport,
  importReportSchema,
} from './imports.schemas.js';
import { ImportsService } from './imports.service.js';

const MAX_FILE_BYTES = 200 * 1024 * 1024;

@AdminOnly()
@Controller('admin/imports')
export class ImportsController {
  constructor(private readonly imports: ImportsService) {}

  @Post()
  @Refuses(413, 'The file is over 200 MiB')
  @Returns(acceptedImportSchema, 202)
  accept(
    @StreamedBody({ maxBytes: MAX_FILE_BYTES }) file: Readable,
    @Query({ schema: importQuerySchema }) query: ImportQuery,
    @IdempotencyKey() idempotencyKey: string | undefined,
  ): Promise<AcceptedImport> {
    return this.imports.accept(file, query, idempotencyKey);
  }

  @Get(':id')
  @Returns(importReportSchema)
  @Refuses(404, 'There is no such import')
  report(@Param('id', { schema: idSchema }) id: string): Promise<ImportReport> {
    return this.imports.report(id);
  }
}
