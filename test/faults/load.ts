import { setTimeout as sleep } from 'node:timers/promises';
import { vi } from 'vitest';
import type { Reply } from '../support/http.js';
import { seededRandom } from '../support/seeded-random.mjs';
import type { Service } from '../support/service.js';
import { type Model, priceAt, type Product, type Subject } from './model.js';

export const PATIENCE = { timeout: 60_000, interval: 50 };
const HANG_MS = 20_000;
/** Leaves the cores to the servers. */
const PAUSE_MS = 5;
const [READERS, WRITERS] = [4, 2];
/** Enough that most are not written again after a fault, which would mend what the fault left wrong. */
const SUBJECTS_OF_EACH_KIND = 100;

/** What a client must not meet, unless a test excuses it. */
export interface Mishap {
  kind: 'failed' | 'unreachable' | 'hung' | 'stale';
  request: string;
  replica: string;
  reply?: Reply;
  detail?: string;
}

/** The 503 that says to try again when Postgres is back. */
export const isDatabaseRefusal = ({ reply }: Mishap) =>
  reply?.status === 503 && reply.body.code === 'database_unavailable' && 'retry-after' in reply.headers;

type Excuse = (mishap: Mishap) => boolean;
type Pick = <T>(items: T[]) => T;

const picker = (seed: number): Pick => {
  const random = seededRandom(seed);
  return (items) => items[Math.floor(random() * items.length)]!;
};

/** Shoppers who read and admins who write, on any replica in rotation. Each reply is held against the model. */
export class Load {
  readonly mishaps: Mishap[] = [];
  private readonly finished = { reads: 0, writes: 0 };
  private readonly busy = new Set<Subject>();
  private readonly excuses = new Set<Excuse>();
  /** The excuses of each request that awaits its reply. */
  private readonly inFlight = new Set<Set<Excuse>>();
  private clients: Promise<void>[] = [];
  private isRunning = false;
  private seed = 0;
  private created = 0;

  constructor(
    private readonly model: Model,
    readonly rotation: Set<Service>,
  ) {}

  async fillShop() {
    const pick = picker(++this.seed);
    for (let index = 0; index < SUBJECTS_OF_EACH_KIND; index++) {
      const store = { name: `store-${index}`, sent: 0, acknowledged: 0 };
      const shopper = { ...store, name: `shopper-${index}` };
      this.model.stores.push(store);
      this.model.shoppers.push(shopper);
      await Promise.all([this.create(pick), this.moveStore(pick, store), this.award(pick, shopper)]);
    }
  }

  start() {
    const keepGoing = async (kind: 'reads' | 'writes', step: (pick: Pick) => Promise<void>) => {
      for (const pick = picker(++this.seed); this.isRunning; await sleep(PAUSE_MS)) {
        await step(pick);
        this.finished[kind]++;
      }
    };
    this.isRunning = true;
    this.clients = [
      ...Array.from({ length: READERS }, () => keepGoing('reads', (pick) => this.read(pick))),
      ...Array.from({ length: WRITERS }, () => keepGoing('writes', (pick) => this.write(pick))),
    ];
  }

  async stop() {
    this.isRunning = false;
    await Promise.all(this.clients);
    this.excuses.clear();
  }

  /** Resolves once this many more requests have ended. */
  async advance({ reads = 200, writes = 40 } = {}) {
    const { finished } = this;
    const goal = { reads: finished.reads + reads, writes: finished.writes + writes };
    await vi.waitUntil(() => finished.reads >= goal.reads && finished.writes >= goal.writes, PATIENCE);
  }

  /** Excuses these mishaps in the requests that overlap `fault`. */
  async excusing(excuse: Excuse, fault: () => Promise<unknown>) {
    for (const excuses of [this.excuses, ...this.inFlight]) excuses.add(excuse);
    await fault().finally(() => this.excuses.delete(excuse));
  }

  private async read(pick: Pick) {
    const product = pick([...this.model.products.values()]);
    const path = pick([
      `products/${product.id}`,
      `products/${product.name}`,
      `products?category=aisle-${pick([0, 1, 2])}`,
      `products?sort=${pick(['price', '-price'])}&maxPrice=${priceAt(product.acknowledged)}`,
      `search/suggest?q=${product.name.slice(0, pick([3, 9]))}`,
      pick(['leaderboard', 'price-drops', 'stores/nearby?lat=10&lng=10']),
    ]);
    const ceilings = this.model.ceilings();
    await this.send(pick, 'GET', path, undefined, ({ status, body }) => {
      if (status === 404) return product.deletion ? undefined : `${product.name} is missing`;
      const stale = (body.items ?? [body]).find(({ id, minPrice }: any) => {
        const ceiling = ceilings.get(id);
        return ceiling === null || minPrice > ceiling!;
      });
      return stale && `${stale.handle} costs ${stale.minPrice}, not ${ceilings.get(stale.id)}`;
    });
  }

  private async write(pick: Pick) {
    const products = [...this.model.products.values()].filter(({ deletion }) => !deletion);
    const withFree = async <T extends Subject>(subjects: T[], write: (subject: T) => Promise<void>) => {
      const subject = pick(subjects.filter((one) => !this.busy.has(one)));
      this.busy.add(subject);
      await write(subject).finally(() => this.busy.delete(subject));
    };
    switch (pick(['price', 'price', 'range', 'store', 'points'] as const)) {
      case 'price':
        return withFree(products, (product) => this.reprice(pick, product));
      case 'range':
        if (products.length < SUBJECTS_OF_EACH_KIND) return this.create(pick);
        return withFree(products, (product) => this.delete(pick, product));
      case 'store':
        return withFree(this.model.stores, (store) => this.moveStore(pick, store));
      case 'points':
        return withFree(this.model.shoppers, (shopper) => this.award(pick, shopper));
    }
  }

  private async create(pick: Pick) {
    const number = this.created++;
    const product = { name: `n${number}x`, sent: 0, acknowledged: 0, sentBeforeLoss: 0 };
    const body = { ...fieldsOf(product), handle: product.name, categories: [`Aisle ${number % 3}`] };
    const id = (await this.send(pick, 'POST', 'admin/products', body))?.body.id;
    if (id) this.model.products.set(id, { ...product, id });
  }

  private async reprice(pick: Pick, product: Product) {
    product.sent++;
    if (await this.send(pick, 'PATCH', `admin/products/${product.id}`, fieldsOf(product))) {
      product.acknowledged = product.sent;
    }
  }

  private async delete(pick: Pick, product: Product) {
    product.deletion = 'sent';
    if (await this.send(pick, 'DELETE', `admin/products/${product.id}`)) product.deletion = 'acknowledged';
  }

  private async moveStore(pick: Pick, store: Subject) {
    const body = { name: String(++store.sent), lat: 10 + store.sent / 1000, lng: 10 };
    if (await this.send(pick, 'PUT', `admin/stores/${store.name}`, body)) store.acknowledged = store.sent;
  }

  private async award(pick: Pick, shopper: Subject) {
    shopper.sent++;
    if (await this.send(pick, 'POST', 'admin/points', { shopperId: shopper.name, points: 1 }))
      shopper.acknowledged++;
  }

  /** Resolves with the reply if all was well. Only a read, which says what would be stale, may get a 404. */
  private async send(
    pick: Pick,
    method: string,
    path: string,
    body?: object,
    staleness?: (reply: Reply) => string | undefined,
  ) {
    const replica = pick([...this.rotation]);
    const excuses = new Set(this.excuses);
    this.inFlight.add(excuses);
    const note = (mishap: Omit<Mishap, 'request' | 'replica'>) => {
      const whole = { request: `${method} ${path}`, replica: replica.url, ...mishap };
      if (![...excuses].some((excuse) => excuse(whole))) this.mishaps.push(whole);
      return undefined;
    };

    const client = method === 'GET' ? replica.request : replica.admin;
    const signal = AbortSignal.timeout(HANG_MS);
    const reply = await client(method, `/v1/${path}`, { body, signal }).catch((error: Error) =>
      note({ kind: signal.aborted ? 'hung' : 'unreachable', detail: String(error.cause) }),
    );
    this.inFlight.delete(excuses);
    if (!reply) return undefined;
    if (reply.status >= 300 && !(staleness && reply.status === 404)) return note({ kind: 'failed', reply });
    const detail = staleness?.(reply);
    return detail ? note({ kind: 'stale', detail }) : reply;
  }
}

/** The title changes too, so that the typeahead can fall behind. */
function fieldsOf({ name, sent }: Subject) {
  return { title: `${name} w${sent}x`, variants: [{ price: priceAt(sent) }] };
}
