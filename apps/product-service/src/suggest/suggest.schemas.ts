import { limitSchema } from '@hotshelf/platform';
import { z } from 'zod';
import { filterSchema } from '../catalog/listing/listing.schemas.js';

export const suggestQuerySchema = z.object({ q: filterSchema.shape.q, limit: limitSchema(10) });

export type SuggestQuery = z.output<typeof suggestQuerySchema>;
