import { parseRedisUrl } from '@hotshelf/redis';
import fc from 'fast-check';
import { inspect } from 'node:util';
import { expect, it } from 'vitest';

it.each([
  ['redis://localhost', { host: 'localhost', port: 6379, db: 0 }],
  ['redis://:p@ss:word@[::1]:7000/3', { host: '::1', port: 7000, db: 3, password: 'p@ss:word' }],
  [
    'rediss://shop:secret@cache.example/',
    {
      host: 'cache.example',
      port: 6379,
      db: 0,
      username: 'shop',
      password: 'secret',
      tls: { servername: 'cache.example' },
    },
  ],
  [
    'rediss+cluster://shop:secret@one,[fd00::2]:7000',
    {
      cluster: [
        { host: 'one', port: 6379 },
        { host: 'fd00::2', port: 7000 },
      ],
      redisOptions: { username: 'shop', password: 'secret', tls: {} },
      dnsLookup: expect.any(Function),
    },
  ],
  [
    'rediss+sentinel://shop:secret@one,two:5000/my%20master/2',
    {
      sentinels: [
        { host: 'one', port: 26_379 },
        { host: 'two', port: 5000 },
      ],
      name: 'my master',
      db: 2,
      username: 'shop',
      password: 'secret',
      sentinelUsername: 'shop',
      sentinelPassword: 'secret',
      tls: {},
      sentinelTLS: {},
      enableTLSForSentinelMode: true,
    },
  ],
])('reads %s', (url, options) => {
  expect(parseRedisUrl(url)).toEqual(options);
});

it.each([
  ['sentinelPassword=a+b%26c', [undefined, 'a+b&c']],
  ['sentinelUsername=finder&sentinelPassword=x@y', ['finder', 'x@y']],
  ['sentinelPassword=', [undefined, undefined]],
])('?%s replaces the whole login of the sentinels', (query, login) => {
  const options: any = parseRedisUrl(`redis+sentinel://shop:secret@one/main?${query}`);
  expect([options.sentinelUsername, options.sentinelPassword, options.password]).toEqual([
    ...login,
    'secret',
  ]);
});

it('any percent-encoded login arrives unchanged', () => {
  const text = fc.string({ unit: 'binary', minLength: 1 });
  fc.assert(
    fc.property(text, text, (username, password) => {
      const login = `${encodeURIComponent(username)}:${encodeURIComponent(password)}`;
      expect(parseRedisUrl(`redis://${login}@host`)).toMatchObject({ username, password, host: 'host' });
    }),
    { seed: 1 },
  );
});

it.each([
  ['http://:hunter2@host', 'must start with redis://'],
  ['redis://:hunter2/x@host', '%2F'],
  ['redis://shop:123?hunter2@host', '%3F'],
  ['redis://shop:hunter2#x@host', '%23'],
  ['redis://:hunter2%@host', '%25'],
  ['redis://shop:hunter2', 'each host'],
  ['redis://:hunter2@', 'each host'],
  ['redis://:hunter2@host:65536', 'from 1 to 65535'],
  ['redis://:hunter2@::1', '[IPv6]'],
  ['redis://:hunter2@one,two', 'lists several hosts'],
  ['redis://:hunter2@host/main', 'database as a number'],
  ['redis://host?password=hunter2', 'takes no options'],
  ['redis+cluster://:hunter2@one,', 'each host'],
  ['redis+cluster://:hunter2@one/1', 'only database 0'],
  ['redis+sentinel://:hunter2@one', "master's name"],
  ['redis+sentinel://one/main?sentinelpass=hunter2', 'sentinelPassword='],
])('refuses %s with the cause and without the password', async (url, cause) => {
  const error = await Promise.resolve(url)
    .then(parseRedisUrl)
    .catch((thrown: unknown) => thrown);
  expect(error).toMatchObject({ code: 'INVALID_OPTION', message: expect.stringContaining(cause) });
  expect(inspect(error)).not.toContain('hunter2');
});
