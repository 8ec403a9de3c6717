import { Cached, RateLimit, type CacheService } from '@hotshelf/redis';

export class Mistakes {
  // @ts-expect-error A duration has a unit.
  @Cached({ ttl: 300 })
  async bareNumber(): Promise<void> {}

  // @ts-expect-error The unit is `m`.
  @RateLimit({ limit: 5, window: '1 minute' })
  unknownUnit(): void {}

  // @ts-expect-error The key function must take the method's arguments.
  @Cached({ ttl: '5m', key: (id: number) => `product:${id}` })
  async otherArguments(_id: string): Promise<void> {}

  otherResult(cache: CacheService): Promise<string> {
    // @ts-expect-error The result has the loader's type.
    return cache.getOrLoad('price', async () => 100, { ttl: '5m' });
  }
}
