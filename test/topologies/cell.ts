import { inject } from 'vitest';

/** The server and topology that this run of the file is for. */
export const cell = inject('cell')!;
