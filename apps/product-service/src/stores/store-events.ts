import { defineStream } from '@hotshelf/redis';

/** A store was added, replaced or deleted. */
export const storeChanged = defineStream<{ id: string }>('stores');
