import { Controller, Post } from '@nestjs/common';
import { z } from 'zod';
import { AdminOnly } from '../auth/access.js';
import { Refuses, Returns } from '../http/openapi.js';
import { Indexes } from './indexes.js';

@AdminOnly()
@Controller('admin/reindex')
export class ReindexController {
  constructor(private readonly indexes: Indexes) {}

  @Post()
  @Returns(
    z.object({ indexes: z.array(z.string()) }).describe('These are being rebuilt, and go on serving'),
    202,
  )
  @Refuses(503, 'Redis is down')
  async reindex(): Promise<{ indexes: string[] }> {
    return { indexes: await this.indexes.rebuildAll() };
  }
}
