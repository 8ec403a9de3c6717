import { createHmac } from 'node:crypto';
import { Database } from '@hotshelf/platform';
import { Injectable, type OnModuleInit } from '@nestjs/common';
import { LRUCache } from 'lru-cache';

/** 96 bits, so that no two shoppers share one. */
const ALIAS_LENGTH = 16;
/** A board of friends needs up to 1,000 at once. */
const REMEMBERED_ALIASES = 20_000;

/** The public names of shoppers. Boards hold only these, so even the order of a tie tells nothing of an id. */
@Injectable()
export class Aliases implements OnModuleInit {
  private key!: string;
  private readonly aliases = new LRUCache<string, string>({
    max: REMEMBERED_ALIASES,
    memoMethod: (shopperId) =>
      createHmac('sha256', this.key).update(shopperId).digest('base64url').slice(0, ALIAS_LENGTH),
  });

  constructor(private readonly database: Database) {}

  async onModuleInit(): Promise<void> {
    const [row] = await this.database.query<{ key: string }>('SELECT key FROM loyalty_alias_key');
    this.key = row!.key;
  }

  /** Keyed, since anyone could check a plain hash against a guessed email address. */
  of(shopperId: string): string {
    return this.aliases.memo(shopperId);
  }
}
