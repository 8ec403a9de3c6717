import {
  clientAddress,
  RateLimit,
  SkipRateLimit,
  type RateLimitRule,
  type RedisModuleOptions,
} from '@hotshelf/redis';
import {
  applyDecorators,
  Body,
  Controller,
  Get,
  HttpCode,
  Injectable,
  Module,
  Post,
  Scope,
  UnauthorizedException,
  UseGuards,
  type ExecutionContext,
  type MiddlewareConsumer,
} from '@nestjs/common';
import { APP_GUARD } from '@nestjs/core';
import { DocumentBuilder, SwaggerModule } from '@nestjs/swagger';
import { describe, expect, it } from 'vitest';
import { barrier } from '../support/barrier.js';
import { startRedis } from '../support/redis.js';
import { deployment, inspect, SERVERS, startHttp } from './support.js';

const window = '1h';
const repeat = <T>(count: number, item: T) => Array.from({ length: count }, () => item);
const json = (body: unknown) => ({
  method: 'POST',
  headers: { 'content-type': 'application/json' },
  body: JSON.stringify(body),
});

const signIn = {
  canActivate(context: ExecutionContext) {
    const request = context.switchToHttp().getRequest();
    if (request.headers.user === 'wrong') throw new UnauthorizedException();
    request.user = request.headers.user && { id: request.headers.user };
    return true;
  },
};

function middleware(prepare: (request: any) => void) {
  @Module({})
  class Middleware {
    configure(consumer: MiddlewareConsumer) {
      consumer
        .apply((request: any, _response: unknown, next: () => void) => (prepare(request), next()))
        .forRoutes('{*path}');
    }
  }
  return { imports: [Middleware] };
}

describe.each(SERVERS)('on %s', (server) => {
  async function serve(controllers: any[], options: Partial<RedisModuleOptions> = {}, more: any = {}) {
    const shop = deployment(options);
    const app = await startHttp(
      server,
      shop,
      { controllers, providers: more.providers, imports: more.imports },
      more,
    );
    const statuses = async (path: string, requests: RequestInit[]) => {
      const seen = [];
      for (const request of requests) seen.push((await app.fetch(path, request)).status);
      return seen;
    };
    return { ...app, shop, statuses };
  }

  /** One route with these rules, behind a guard that sets `request.user`. */
  function route(...rules: RateLimitRule[]) {
    @Controller()
    class Routes {
      @Post()
      @HttpCode(200)
      @UseGuards(signIn)
      @applyDecorators(...rules.map((rule) => RateLimit(rule)).toReversed())
      post() {}
    }
    return [Routes];
  }
  const as = (user?: string, headers = {}) => ({
    method: 'POST',
    headers: { ...(user && { user }), ...headers },
  });

  it('two replicas admit exactly the limit between them, and say when to come back', async () => {
    const controllers = route({ limit: 5, window: '1m' });
    const first = await serve(controllers, { timeout: '5s' });
    const replicas = [first, await serve(controllers, first.shop)];
    const replies = await Promise.all(
      repeat(200, 0).map((_, index) => replicas[index % 2]!.fetch('/', as())),
    );
    const refused = replies.filter(({ status }) => status === 429);
    expect([replies.filter(({ ok }) => ok).length, refused.length]).toEqual([5, 195]);
    const { headers } = refused[0]!;
    expect(headers.get('ratelimit-policy')).toBe('"default";q=5;w=60');
    expect(Number(headers.get('retry-after'))).toSatisfy((seconds: number) => seconds > 40 && seconds <= 60);
    expect(headers.get('ratelimit')).toBe(`"default";r=0;t=${headers.get('retry-after')}`);
  });

  it('a rule runs before every other guard, so failed sign-ins count', async () => {
    const providers = [{ provide: APP_GUARD, useValue: signIn }];
    const { statuses } = await serve(route({ limit: 5, window }), {}, { providers });
    expect(await statuses('/', repeat(6, as('wrong')))).toEqual([...repeat(5, 401), 429]);
  });

  it("by 'user' runs after them, counts visitors by address, and adds to the headers", async () => {
    const { statuses, fetch } = await serve(
      route({ limit: 50, window }, { name: 'plan', limit: 1, window, by: 'user' }),
    );
    expect(await statuses('/', [as('wrong'), as('a'), as('a'), as('b'), as(), as()])).toEqual([
      401, 200, 429, 200, 200, 429,
    ]);
    const { headers } = await fetch('/', as('c'));
    expect(headers.get('ratelimit-policy')).toBe('"default";q=50;w=3600, "plan";q=1;w=3600');
    expect(headers.get('ratelimit')).toBe('"default";r=43;t=3600, "plan";r=0;t=3600');
  });

  it('reading request.user too early is an error, not a limit per address', async () => {
    const rule: RateLimitRule = { limit: 1, window, by: (request) => request.user?.id };
    expect(await (await serve(route(rule))).statuses('/', [as('a'), as('b')])).toEqual([500, 500]);
    const nobodyYet = middleware((request) => (request.user = null));
    expect(await (await serve(route(rule), {}, nobodyYet)).statuses('/', [as('a')])).toEqual([500]);
    const late = await serve(route({ ...rule, stage: 'after-auth' }));
    expect(await late.statuses('/', [as('a'), as('b'), as('a')])).toEqual([200, 200, 429]);
  });

  it('a user set by middleware is counted as that user, and a visitor by address', async () => {
    @Controller()
    class Routes {
      @Post('user') @RateLimit({ limit: 1, window, by: 'user' }) user() {}
      @Post('early')
      @RateLimit({ limit: 1, window, by: (request: any) => (request.user ?? request.raw?.user)?.id })
      early() {}
    }
    const session = middleware(
      (request) => (request.user = request.headers.user && { id: request.headers.user }),
    );
    const { statuses } = await serve([Routes], {}, session);
    for (const path of ['/user', '/early']) {
      expect(await statuses(path, [as(), as('a'), as('b'), as('a'), as()])).toEqual([
        201, 201, 201, 429, 429,
      ]);
    }
  });

  it('request-scoped controllers and guards keep the order, and a database id object names a user', async () => {
    @Injectable({ scope: Scope.REQUEST })
    class SignIn {
      canActivate(context: ExecutionContext) {
        signIn.canActivate(context);
        const request = context.switchToHttp().getRequest();
        request.user = { _id: { toString: () => request.headers.user } };
        return true;
      }
    }
    class Base {
      @Get() @RateLimit({ name: 'plan', limit: 1, window, by: 'user' }) get() {}
    }
    @Controller({ scope: Scope.REQUEST })
    @RateLimit({ limit: 4, window })
    class Routes extends Base {}
    const providers = [{ provide: APP_GUARD, useClass: SignIn, scope: Scope.REQUEST }];
    const { statuses } = await serve([Routes], {}, { providers });
    const requests = ['a', 'a', 'b', 'wrong', 'wrong'].map((user, index) => ({
      ...as(user),
      method: index % 2 ? 'HEAD' : 'GET',
    }));
    expect(await statuses('/', requests)).toEqual([200, 429, 200, 401, 429]);
  });

  it('a handler bound in the constructor is never left without its limit', async () => {
    @Controller()
    class Routes {
      constructor() {
        this.list = this.list.bind(this);
        this.mine = this.mine.bind(this);
      }
      @Get('list') list() {}
      @Get('mine') @RateLimit({ limit: 1, window, by: 'user' }) mine() {}
    }
    const { statuses } = await serve([Routes], { rateLimit: { rules: [{ limit: 1, window }] } });
    expect([await statuses('/list', [{}, {}]), await statuses('/mine', [{}])]).toEqual([[200, 429], [500]]);
  });

  it('a list of identities buys no more requests', async () => {
    const { statuses } = await serve(route({ limit: 1, window, by: (request) => request.body.email }));
    const emails = ['a', ['a'], ['x', 'a'], ['y', 'a'], [['z']], { toString: 1 }];
    expect(
      await statuses(
        '/',
        emails.map((email) => json({ email })),
      ),
    ).toEqual([200, 429, 200, 429, 429, 429]);
  });

  it('a blank cost is not free, and a limit may be a fraction, text or any kind of promise', async () => {
    // oxlint-disable-next-line unicorn/no-thenable -- as database clients return
    const limit: any = () => ({ then: (resolve: (limit: string) => void) => resolve('2.5') });
    const { statuses } = await serve(route({ limit, window, cost: (request) => request.body.count }));
    expect(
      await statuses(
        '/',
        ['', ' ', '', 0].map((count) => json({ count })),
      ),
    ).toEqual([200, 200, 429, 200]);
  });

  it("a rule's functions that fail together fail the request, not the process", async () => {
    const fail = () => {
      throw new UnauthorizedException();
    };
    const { statuses } = await serve(route({ limit: async () => fail(), window, by: fail }));
    expect(await statuses('/', [as()])).toEqual([401]);
  });

  it('a request that one rule refuses uses up none of the others', async () => {
    const { statuses } = await serve(
      route({ limit: 3, window }, { limit: 1, window, by: (request) => request.body.email }),
    );
    const emails = ['a', 'a', 'a', 'a', 'b', 'c', 'd'].map((email) => json({ email }));
    expect(await statuses('/', emails)).toEqual([200, 429, 429, 429, 200, 200, 429]);
  });

  it("a missing identity falls back to the caller's own address", async () => {
    const { statuses } = await serve(
      route({ limit: 2, window, by: (request) => request.body.email }),
      {},
      { trustProxy: true },
    );
    const from = (address: string) => as(undefined, { 'x-forwarded-for': address });
    expect(
      await statuses('/', [
        json({ email: '127.0.0.1' }),
        as(),
        json({ email: { $ne: 1 } }),
        json({ email: '' }),
        from('192.0.2.1'),
      ]),
    ).toEqual([200, 200, 200, 429, 200]);
  });

  it('a forwarded address counts only behind a trusted proxy', async () => {
    const { statuses } = await serve(route({ limit: 1, window }));
    expect(
      await statuses(
        '/',
        ['192.0.2.1', '192.0.2.2'].map((address) => as(undefined, { 'x-forwarded-for': address })),
      ),
    ).toEqual([200, 429]);
  });

  it('limit and cost may depend on the request, whatever it holds', async () => {
    const limit = async (request: any) => (request.headers.plan === 'pro' ? 10 : 5);
    const { statuses, fetch } = await serve(
      route({ limit, window, cost: (request) => request.body.items.length }),
    );
    const bodies = [
      json({ items: [1, 2] }),
      json({ items: { length: -9 } }),
      json({}),
      json({ items: [1, 2] }),
      as(),
      as(),
      as(undefined, { plan: 'pro' }),
    ];
    expect(await statuses('/', bodies)).toEqual([200, 200, 200, 429, 200, 429, 200]);
    expect(await (await fetch('/', json({ items: { length: 1e300 } }))).text()).toContain(
      'the limit allows 5 at most',
    );
  });

  it.each(['sliding-log', 'fixed-window', 'token-bucket'] as const)(
    'a %s of failures spares successes and stops parallel guesses',
    async (algorithm) => {
      const check = barrier();
      let guesses = 0;
      @Controller()
      class Sessions {
        @Post()
        @RateLimit({ algorithm, limit: 3, window, count: 'failures' })
        async signIn(@Body('password') password: string) {
          if (password === 'right') return;
          guesses++;
          await check.wait();
          throw new UnauthorizedException();
        }
      }
      const { statuses, fetch } = await serve([Sessions]);
      expect(await statuses('/', repeat(10, json({ password: 'right' })))).toEqual(repeat(10, 201));
      let answered = 0;
      const replies = repeat(20, json({ password: 'guess' })).map((request) =>
        fetch('/', request).finally(() => ++answered === 17 && check.open()),
      );
      await Promise.all(replies);
      expect([guesses, ...(await statuses('/', [json({ password: 'right' })]))]).toEqual([3, 429]);
    },
  );

  it('the nearest rule of a name wins, each route counts apart unless shared, and skipping lifts rules', async () => {
    @Controller()
    @RateLimit({ limit: 2, window })
    class Base {}
    @Controller()
    class Routes extends Base {
      @Get('a') a() {}
      @Get('b') b() {}
      @Get('own') @RateLimit({ limit: 3, window }) own() {}
      @Get('unshared') @SkipRateLimit('site') unshared() {}
      @Get('health') @SkipRateLimit() health() {}
    }
    const rules = [
      { limit: 1, window },
      { name: 'site', limit: 8, window, shared: true },
    ] as const;
    const { statuses, shop } = await serve([Routes], { rateLimit: { rules } });
    const admitted = async (path: string) =>
      (await statuses(path, repeat(10, {}))).filter((status) => status === 200).length;
    expect([await admitted('/health'), await inspect().keys(`${shop.namespace}:limit:*`)]).toEqual([10, []]);
    expect([
      await admitted('/a'),
      await admitted('/own'),
      await admitted('/unshared'),
      await admitted('/b'),
    ]).toEqual([2, 3, 2, 2]);
    expect(await inspect().llen(`${shop.namespace}:limit:{127.0.0.1}|site|l3600000`)).toBe(7);
  });

  it.each(['stop', 'freeze'] as const)(
    'each rule has its own answer when Redis is made to %s',
    async (fault) => {
      @Controller()
      class Routes {
        @Get('local') @RateLimit({ limit: 1, window }) local() {}
        @Get('allow') @RateLimit({ limit: 1, window, whenRedisDown: 'allow' }) allow() {}
        @Get('refuse') @RateLimit({ limit: 1, window, whenRedisDown: 'refuse' }) refuse() {}
      }
      const redis = await startRedis();
      const { statuses, fetch } = await serve([Routes], { url: redis.url });
      await redis[fault]();
      expect(await statuses('/allow', [{}, {}])).toEqual([200, 200]);
      expect(await statuses('/local', [{}, {}])).toEqual([200, 429]);
      const { status, headers } = await fetch('/refuse');
      expect([status, headers.get('retry-after')]).toEqual([503, '1']);
    },
  );

  it('the 429 is in the OpenAPI document, beside the usual answer', async () => {
    const { app } = await serve(route({ limit: 1, window }));
    const { responses } = SwaggerModule.createDocument(app, new DocumentBuilder().build()).paths['/']!.post!;
    expect(responses).toMatchObject({ 200: {}, 429: { headers: { 'Retry-After': {} } } });
  });

  it('a bad rule stops the boot', async () => {
    await expect(serve(route({ limit: 1_000_000, window }))).rejects.toThrow(
      /Routes.post.*use algorithm: 'token-bucket'/,
    );
    await expect(serve(route({ name: 'a"b', limit: 1, window }))).rejects.toThrow('Use letters');
  });
});

it.each([
  ['192.0.2.1', '192.0.2.1'],
  ['192.0.2.1:54321', '192.0.2.1'],
  ['::ffff:192.0.2.1', '192.0.2.1'],
  ['[::FFFF:c000:201]:443', '192.0.2.1'],
  ['2001:db8:1:2:aaaa::1', '2001:db8:1:2::/64'],
  ['[2001:0DB8:1:2::9]:443', '2001:db8:1:2::/64'],
  ['fe80::1%eth0', 'fe80::/64'],
  ['not:an:address', 'not:an:address'],
])('the client at %s is %s', (ip, client) => {
  expect(clientAddress({ ip })).toBe(client);
});
