import { pageSchema } from '@hotshelf/platform';
import { z } from 'zod';
import { cardSchema } from '../catalog/products/product-output.schemas.js';

export const dropPageSchema = pageSchema(
  cardSchema.extend({ formerPrice: z.int(), droppedAt: z.iso.datetime() }),
);
