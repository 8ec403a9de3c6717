import { Cached, Invalidates } from '@hotshelf/redis';

export class RightUse {
  @Cached({ ttl: '1.5h' })
  async noArguments() {}

  @Cached({ ttl: '5m', key: (id: string) => id, tags: () => ['all'] })
  async fewerParameters(_id: string, _page?: number) {}

  @Cached({ ttl: '5m', key: (id: string, page = 1) => `${id} ${page}` })
  async optionalParameter(_id: string, _page?: number) {}

  @Cached({ ttl: '5m' })
  async generic<T>(value: T) {
    return value;
  }

  @Invalidates({ keys: (id: string) => [id], fromResult: (row: { id: string }) => ({ keys: [row.id] }) })
  async update(id: string, _price: number) {
    return { id, price: 1 };
  }
}

export class WrongUse {
  // @ts-expect-error A synchronous method
  @Cached({ ttl: '5m' })
  synchronous() {}

  // @ts-expect-error A synchronous method
  @Invalidates({ tags: () => ['all'] })
  synchronousUpdate() {}

  // @ts-expect-error A bare number
  @Cached({ ttl: 300 })
  async bareNumber() {}

  // @ts-expect-error No unit
  @Cached({ ttl: '300' })
  async noUnit() {}

  // @ts-expect-error The key takes a string
  @Cached({ ttl: '5m', key: (id: string) => id })
  async otherType(_id: number) {}

  // @ts-expect-error The key takes more than the method
  @Cached({ ttl: '5m', key: (id: string, page: number) => `${id} ${page}` })
  async tooFew(_id: string) {}

  // @ts-expect-error The tags take a string
  @Cached({ ttl: '5m', tags: (id: string) => [id] })
  async otherTags(_id: number) {}

  // @ts-expect-error The result has no handle
  @Invalidates({ fromResult: (row: { handle: string }) => ({ keys: [row.handle] }) })
  async otherResult() {
    return { id: '1' };
  }
}
