import { createHash } from 'node:crypto';
import { Database } from '@hotshelf/platform';
import { Injectable } from '@nestjs/common';
import { CatalogFileError } from './formats/parsed-product.js';

const CHUNK_BYTES = 1024 * 1024;

/** Keeps uploaded files in Postgres, where any replica can read them. */
@Injectable()
export class ImportFiles {
  constructor(private readonly database: Database) {}

  /** Each chunk is a statement of its own, so a slow upload holds no connection while it waits. */
  async store(id: string, file: AsyncIterable<Buffer>): Promise<{ sizeBytes: number; sha256: string }> {
    const hash = createHash('sha256');
    let sizeBytes = 0;
    for await (const chunk of inChunks(file)) {
      await this.database.query(
        'INSERT INTO import_chunks (import_id, position, bytes) VALUES ($1, $2, $3)',
        [id, sizeBytes, chunk],
      );
      hash.update(chunk);
      sizeBytes += chunk.length;
    }
    return { sizeBytes, sha256: hash.digest('hex') };
  }

  async load(id: string, sizeBytes: number): Promise<Uint8Array<ArrayBuffer>> {
    const file = new Uint8Array(sizeBytes);
    for (let position = 0; position < sizeBytes;) {
      const [chunk] = await this.database.query<{ bytes: Buffer }>(
        'SELECT bytes FROM import_chunks WHERE import_id = $1 AND position = $2',
        [id, position],
      );
      if (!chunk) throw new CatalogFileError('Part of the uploaded file is gone. Upload it again.');
      file.set(chunk.bytes, position);
      position += chunk.bytes.length;
    }
    return file;
  }

  /** Deletes an upload, unless it became an import. */
  async discardUnaccepted(id: string): Promise<void> {
    await this.database.query(
      'DELETE FROM import_chunks WHERE import_id = $1 AND NOT EXISTS (SELECT FROM imports WHERE id = $1)',
      [id],
    );
  }

  /** Deletes what is left of uploads whose process died. */
  async discardAbandoned(): Promise<void> {
    await this.database.query(
      `DELETE FROM import_chunks
       WHERE stored_at < now() - interval '1 day' AND NOT EXISTS (SELECT FROM imports WHERE id = import_id)`,
    );
  }
}

async function* inChunks(file: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let pieces: Buffer[] = [];
  let sizeBytes = 0;
  for await (const piece of file) {
    pieces.push(piece);
    sizeBytes += piece.length;
    if (sizeBytes < CHUNK_BYTES) continue;
    yield Buffer.concat(pieces);
    pieces = [];
    sizeBytes = 0;
  }
  if (sizeBytes > 0) yield Buffer.concat(pieces);
}
