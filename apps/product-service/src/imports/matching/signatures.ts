import { hash } from 'node:crypto';
import type { EntityManager } from 'typeorm';
import type { Identity, ParsedProduct } from '../formats/parsed-product.js';

/** What a product is recognised by. Its texts are digests, so that any length or character fits an index. */
export interface Signature {
  /** Among the file's entries. */
  position: number;
  kind: Identity['kind'];
  key: string;
  title: string;
  /** Empty when it has none. */
  sku: string;
  /** Whichever of these the file gives, even if they are not unique in it. */
  handle?: string;
  id?: string;
  url?: string;
  /** In plain text, when the handle is its identity. */
  slug?: string;
}

export function signatureOf(product: ParsedProduct, position: number, handle: string | undefined): Signature {
  const { kind, value } = product.identity;
  const sku = product.sku || product.variants[0]?.sku || '';
  return {
    position,
    kind,
    // Products with one title and different SKUs must not trade places when one of them leaves the file.
    key: digest(JSON.stringify([kind, value, kind === 'title' ? sku : ''])),
    title: digest(product.title),
    sku: sku && digest(sku),
    handle: handle && digest(handle),
    id: product.id ? digest(product.id) : undefined,
    url: product.url ? digest(product.url) : undefined,
    slug: kind === 'handle' ? handle : undefined,
  };
}

/** Stores how the source now describes these products, for its next file to find them by. */
export async function rememberSignatures(
  manager: EntityManager,
  source: string,
  signatures: (Signature & { productId: string })[],
): Promise<void> {
  await manager.query(
    `INSERT INTO import_identities AS known (source, product_id, kind, key, title, sku, handle, id, url)
     SELECT $1, * FROM json_to_recordset($2)
       AS signature ("productId" uuid, kind text, key text, title text, sku text, handle text, id text, url text)
     ON CONFLICT (product_id) DO UPDATE SET kind = excluded.kind, key = excluded.key, title = excluded.title,
       sku = coalesce(nullif(excluded.sku, ''), known.sku), handle = coalesce(excluded.handle, known.handle),
       id = coalesce(excluded.id, known.id), url = coalesce(excluded.url, known.url),
       former_key = CASE WHEN known.key = excluded.key OR known.kind = 'title' THEN known.former_key ELSE known.key END
     WHERE (known.key, known.title) <> (excluded.key, excluded.title) OR excluded.sku NOT IN ('', known.sku)
       OR excluded.handle <> coalesce(known.handle, '') OR excluded.id <> coalesce(known.id, '')
       OR excluded.url <> coalesce(known.url, '')`,
    [source, JSON.stringify(signatures)],
  );
}

function digest(text: string): string {
  return hash('sha256', text.normalize('NFC'), 'base64url').slice(0, 20);
}
