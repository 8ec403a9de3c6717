import { openBullMq } from './bullmq.js';
import { openReliableList, openStream } from './hotshelf.js';
import { openPlainList } from './plain-list.js';

export const QUEUES = {
  'Plain list': openPlainList,
  'Reliable list': openReliableList,
  Streams: openStream,
  BullMQ: openBullMq,
};

export type QueueKind = keyof typeof QUEUES;
