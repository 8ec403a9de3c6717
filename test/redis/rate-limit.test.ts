import { RateLimit, SkipRateLimit } from '@hotshelf/redis';
import { Controller, Get } from '@nestjs/common';
import { describe, expect, it } from 'vitest';
import { deployment, SERVERS, startHttp } from './support.js';

@Controller()
@RateLimit({ limit: 5, window: '1m' })
class Limited {
  @Get('limited')
  limited() {}

  @Get('free')
  @SkipRateLimit()
  free() {}
}

describe.each(SERVERS)('on %s', (server) => {
  it('two replicas admit exactly the limit between them', async () => {
    const shop = deployment();
    const replicas = [
      await startHttp(server, shop, { controllers: [Limited] }),
      await startHttp(server, shop, { controllers: [Limited] }),
    ];
    const replies = await Promise.all(
      Array.from({ length: 200 }, (_, index) => replicas[index % 2]!.fetch('/limited')),
    );
    expect(replies.filter(({ status }) => status === 200)).toHaveLength(5);
    const refused = replies.filter(({ status }) => status === 429);
    expect(refused).toHaveLength(195);
    expect(refused[0]!.headers.get('ratelimit-policy')).toBe('"default";q=5;w=60');
    expect(Number(refused[0]!.headers.get('retry-after'))).toBeGreaterThan(50);
    expect((await replicas[0]!.fetch('/free')).status).toBe(200);
  });
});
