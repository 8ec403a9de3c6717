import type { Type } from '@nestjs/common';

/** The optional features. To drop one, delete its folder and its lines here. */
export const features: Type[] = [];
