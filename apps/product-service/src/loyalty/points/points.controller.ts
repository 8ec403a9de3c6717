import { AdminOnly, IdempotencyKey, Refuses, Returns } from '@hotshelf/platform';
import { Body, Controller, Post } from '@nestjs/common';
import { type Award, type Awarded, awardedSchema, awardSchema } from '../loyalty.schemas.js';
import { PointsService } from './points.service.js';

@AdminOnly()
@Controller('admin/points')
export class PointsController {
  constructor(private readonly points: PointsService) {}

  @Post()
  @Returns(awardedSchema, 201)
  @Refuses(409, 'A total would be too large to keep exactly')
  award(
    @Body({ schema: awardSchema }) award: Award,
    @IdempotencyKey() key: string | undefined,
  ): Promise<Awarded> {
    return this.points.award(award, key);
  }
}
