import { Cached, Invalidates, RateLimit } from '@hotshelf/redis';
import {
  ClassSerializerInterceptor,
  Controller,
  Get,
  Inject,
  Injectable,
  Module,
  Param,
  Query,
  Req,
  Scope,
  SetMetadata,
  UseGuards,
  UseInterceptors,
  type ExecutionContext,
} from '@nestjs/common';
import { LazyModuleLoader, REQUEST } from '@nestjs/core';
import { ApiQuery, DocumentBuilder, SwaggerModule } from '@nestjs/swagger';
import { Exclude } from 'class-transformer';
import fc from 'fast-check';
import { In } from 'typeorm';
import { describe, expect, it } from 'vitest';
import { deployment, SERVERS, startHttp, startReplica } from './support.js';

const ttl = '5m';

@Injectable()
class Prices {
  price = 100;
  loads = 0;

  @Cached({ ttl, key: (id: string) => `price:${id}` })
  async get(_id: string) {
    this.loads++;
    return this.price;
  }

  @Cached({ ttl, tags: () => ['all'] })
  async count(..._args: unknown[]) {
    return ++this.loads;
  }

  @Invalidates({ keys: (id: string) => [`price:${id}`] })
  async set(_id: string, price: number) {
    this.price = price;
    if (price < 0) throw new Error('failed after writing');
  }

  @Invalidates({ tags: () => ['all'], fromResult: (id: string) => ({ keys: [`price:${id}`] }) })
  async setFirst(price: number) {
    this.price = price;
    return 'a';
  }
}

const startPrices = async (provider: any = Prices) =>
  (await startReplica(deployment(), { providers: [provider] })).app.get(Prices);

describe('without HTTP', () => {
  it.each([
    ['class', Prices],
    ['factory', { provide: Prices, useFactory: () => new Prices() }],
    ['value', { provide: Prices, useValue: new Prices() }],
  ])('a getter of a %s provider runs once until an update', async (_kind, provider) => {
    const prices = await startPrices(provider);
    expect([await prices.get('a'), await prices.get('a')]).toEqual([100, 100]);
    await prices.set('a', 200);
    expect(await prices.get('a')).toBe(200);
    expect(prices.loads).toBe(2);
  });

  it('an update invalidates by its result, and also when it throws', async () => {
    const prices = await startPrices();
    expect([await prices.get('a'), await prices.count()]).toEqual([100, 2]);
    await prices.setFirst(300);
    expect([await prices.get('a'), await prices.count()]).toEqual([300, 4]);
    await expect(prices.set('a', -1)).rejects.toThrow('failed after writing');
    expect(await prices.get('a')).toBe(-1);
  });

  it('whatever a factory makes is cached: scoped, transient or loaded lazily', async () => {
    const useFactory = () => new Prices();
    @Module({ providers: [{ provide: 'lazy', useFactory }] })
    class Lazy {}
    const providers = [
      { provide: 'request', useFactory, scope: Scope.REQUEST },
      { provide: 'transient', useFactory, scope: Scope.TRANSIENT },
      { provide: 'holder', inject: ['transient'], useFactory: (prices: Prices) => ({ prices }) },
    ];
    const { app } = await startReplica(deployment(), { providers });
    const lazy = await app.get(LazyModuleLoader).load(() => Lazy);
    const instances: Prices[] = [
      await app.resolve('request'),
      await app.resolve('transient'),
      app.get('holder').prices,
      lazy.get('lazy'),
    ];
    for (const prices of instances) await prices.get('a');
    expect(instances.map(({ loads }) => loads)).toEqual([1, 0, 0, 0]);
  });

  it('a static method is refused', () => {
    expect(() => Cached({ ttl })(Prices, 'find', { value: async function find() {} })).toThrow(
      'Prices.find is static',
    );
  });

  it("arguments that change after the call do not put one page under another's key", async () => {
    const prices = await startPrices();
    const query = { page: 1 };
    const call = prices.count(query);
    query.page = 2;
    await expect(call).rejects.toThrow('changed between the call and its load');
    expect(prices.loads).toBe(0);
  });

  it('a class built with new just runs its methods', async () => {
    await startPrices();
    const prices = new Prices();
    await prices.set('a', 1);
    expect([await prices.count(), await prices.count()]).toEqual([1, 2]);
  });

  it('a bad ttl is refused where the class is defined', () => {
    expect(() => Cached({ ttl: 300 as never })).toThrow('300 is not a duration');
  });
});

describe('default keys', () => {
  it('are equal only for equal arguments', async () => {
    const prices = await startPrices();
    const leaf = fc.constantFrom<unknown>(
      1,
      '1',
      1n,
      0,
      -0,
      '',
      ',',
      "1'",
      'a',
      null,
      'null',
      undefined,
      true,
      new Date(1),
      Buffer.from('a'),
    );
    const value = fc.anything({
      values: [leaf],
      key: fc.constantFrom('a', 'b'),
      maxDepth: 2,
      maxKeys: 2,
      withMap: true,
      withSet: true,
    });
    const model = new Map<string, number>();
    await fc.assert(
      fc.asyncProperty(fc.array(value, { maxLength: 2 }), async (args) => {
        const text = fc.stringify(args);
        if (!model.has(text)) model.set(text, model.size + 1);
        expect(await prices.count(...args)).toBe(model.get(text));
      }),
      { seed: 5, numRuns: 1500 },
    );
  });

  it('tell apart subclasses, and providers of one class', async () => {
    class Shelf {
      constructor(readonly label = 'base') {}
      @Cached({ ttl })
      async name() {
        return this.label;
      }
    }
    @Injectable()
    class Corner extends Shelf {
      constructor() {
        super('corner');
      }
    }
    const tokens = [Symbol('shelf'), Symbol('shelf')];
    const providers = [
      Corner,
      ...tokens.map((provide, index) => ({ provide, useValue: new Shelf(`shelf ${index}`) })),
    ];
    const { app } = await startReplica(deployment(), { providers });
    const names = [];
    for (const token of [Corner, ...tokens]) names.push(await app.get<Shelf>(token).name());
    expect(names).toEqual(['corner', 'shelf 0', 'shelf 1']);
  });

  it('are the same on every replica', async () => {
    const shop = deployment();
    const start = async () => (await startReplica(shop, { providers: [Prices] })).app.get(Prices);
    const [a, b] = [await start(), await start()];
    await a.count({ page: 1 });
    await b.count({ page: 1 });
    expect([a.loads, b.loads]).toEqual([1, 0]);
  });

  it("take TypeORM's operators", async () => {
    const prices = await startPrices();
    expect([await prices.count(In([1])), await prices.count(In([2])), await prices.count(In([1]))]).toEqual([
      1, 2, 1,
    ]);
  });

  it('refuse what they cannot see into', async () => {
    const prices = await startPrices();
    const cycle: any = {};
    cycle.self = cycle;
    for (const argument of [
      () => 1,
      cycle,
      Object.create({ page: 1 }),
      new URLSearchParams('a=1'),
      { [Symbol('op')]: 1 },
    ]) {
      await expect(prices.count(argument)).rejects.toThrow('Give it a key function');
    }
  });
});

class Product {
  title = 'Kettle';
  @Exclude() cost = 700;
}

describe.each(SERVERS)('on %s', (server) => {
  it('an excluded field leaks from no tier', async () => {
    let loads = 0;
    @Controller()
    @UseInterceptors(ClassSerializerInterceptor)
    class Products {
      @Get()
      @Cached({ ttl })
      async find() {
        loads++;
        return new Product();
      }
    }
    const shop = deployment();
    const [a, b] = [
      await startHttp(server, shop, { controllers: [Products] }),
      await startHttp(server, shop, { controllers: [Products] }),
    ];
    for (const replica of [a, a, b])
      expect(await (await replica.fetch('/')).text()).toBe('{"title":"Kettle"}');
    expect(loads).toBe(1);
  });

  it("nobody receives another caller's answer", async () => {
    @Injectable({ scope: Scope.REQUEST })
    class Account {
      constructor(@Inject(REQUEST) private readonly request: any) {}
      @Cached({ ttl })
      async unkeyed() {
        return this.request.headers.user;
      }
      @Cached({ ttl, key: (user: string) => `account:${user}` })
      async keyed(_user: string) {
        return `${this.request.headers.user} ${this.request.headers.visit}`;
      }
    }
    @Controller()
    class Me {
      constructor(private readonly account: Account) {}
      @Get('service')
      service() {
        return this.account.unkeyed().catch(String);
      }
      @Get('keyed')
      keyed(@Req() request: any) {
        return this.account.keyed(request.headers.user);
      }
    }
    @Controller()
    class Greeting {
      @Get('request')
      request(@Req() request: any) {
        return this.greet(request).catch(String);
      }
      @Cached({ ttl })
      async greet(request: any) {
        return request.headers.user;
      }
    }
    const { fetch } = await startHttp(server, deployment(), {
      controllers: [Me, Greeting],
      providers: [Account],
    });
    const get = async (path: string, user: string, visit = '1') =>
      (await fetch(path, { headers: { user, visit } })).text();
    expect(await get('/service', 'a')).toMatch(
      /Account.unkeyed: its provider is request-scoped.*Give it a key function/,
    );
    expect(await get('/request', 'a')).toMatch(/Greeting.greet: its arguments hold .*Give it a key function/);
    expect([await get('/keyed', 'a'), await get('/keyed', 'b'), await get('/keyed', 'a', '2')]).toEqual([
      'a 1',
      'b 1',
      'a 1',
    ]);
  });

  it('the decorators work above and below all others', async () => {
    const roleGuard = {
      canActivate: (context: ExecutionContext) =>
        Reflect.getMetadata('role', context.getHandler()) ===
        context.switchToHttp().getRequest().headers.role,
    };
    const others = () => [
      Get(':id'),
      SetMetadata('role', 'staff'),
      UseGuards(roleGuard),
      ApiQuery({ name: 'extra' }),
      RateLimit({ limit: 3, window: '1m' }),
    ];
    const ours = () => [Cached({ ttl }), Invalidates({})];

    for (const decorators of [
      [...ours(), ...others()],
      [...others(), ...ours()],
    ]) {
      let loads = 0;
      @Controller()
      class Items {
        async find(@Param('id') id: string, @Query('size') size: string) {
          return `${id} ${size} ${++loads}`;
        }
      }
      const descriptor = Object.getOwnPropertyDescriptor(Items.prototype, 'find');
      Object.defineProperty(
        Items.prototype,
        'find',
        Reflect.decorate(decorators as MethodDecorator[], Items.prototype, 'find', descriptor),
      );

      const { app, fetch } = await startHttp(server, deployment(), { controllers: [Items] });
      const get = (role: string) => fetch('/7?size=S', { headers: { role } });
      expect([await (await get('staff')).text(), await (await get('staff')).text()]).toEqual([
        '7 S 1',
        '7 S 1',
      ]);
      expect([(await get('guest')).status, (await get('staff')).status]).toEqual([403, 429]);
      const operation = SwaggerModule.createDocument(app, new DocumentBuilder().build()).paths['/{id}']!.get!;
      expect(operation.operationId).toBe('Items_find');
      expect(operation.parameters!.map((parameter: any) => parameter.name as string).sort()).toEqual([
        'extra',
        'id',
        'size',
      ]);
    }
  });
});
