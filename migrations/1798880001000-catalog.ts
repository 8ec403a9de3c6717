import type { MigrationInterface, QueryRunner } from 'typeorm';

export class Catalog1798880001000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query(`
      CREATE TABLE shop (
        singleton boolean PRIMARY KEY DEFAULT true CHECK (singleton),
        currency text NOT NULL
      );

      CREATE TABLE products (
        id uuid PRIMARY KEY,
        -- Order of creation. Unlike a timestamp, it tells apart the products of one import.
        serial bigint GENERATED ALWAYS AS IDENTITY UNIQUE,
        version integer NOT NULL,
        handle text COLLATE "C" NOT NULL UNIQUE,
        title text NOT NULL,
        description_html text NOT NULL,
        vendor text,
        status text NOT NULL CHECK (status IN ('active', 'unlisted', 'draft', 'archived')),
        tags text[] NOT NULL,
        categories text[] NOT NULL,
        images json NOT NULL,
        options json NOT NULL,
        updated_at timestamptz NOT NULL,
        percent_off smallint NOT NULL CHECK (percent_off BETWEEN 0 AND 99)
      );

      CREATE TABLE variants (
        id uuid PRIMARY KEY,
        product_id uuid NOT NULL REFERENCES products ON DELETE CASCADE,
        position integer NOT NULL,
        sku text,
        options json NOT NULL,
        price bigint NOT NULL CHECK (price >= 0),
        compare_at_price bigint,
        image text,
        stock integer,
        allow_backorder boolean NOT NULL
      );
      CREATE INDEX variants_by_product ON variants (product_id);

      -- The last number given to a repeated handle, so that finding the next takes no search.
      CREATE TABLE handle_counters (
        stem text COLLATE "C" PRIMARY KEY,
        last_number integer NOT NULL
      );

      -- One narrow row for each active product: all that lists and facets read.
      CREATE TABLE listings (
        serial bigint PRIMARY KEY,
        id uuid NOT NULL,
        min_price bigint NOT NULL,
        title_key text COLLATE "C" NOT NULL,
        terms text[] COLLATE "C" NOT NULL,
        category_names text[] COLLATE "C" NOT NULL,
        skus text[] COLLATE "C" NOT NULL,
        words tsvector NOT NULL
      );
      CREATE INDEX listings_by_price ON listings (min_price);
      -- Every search reads the whole pending list, so it is kept short.
      CREATE INDEX listings_by_content ON listings USING gin (terms, skus, words)
        WITH (gin_pending_list_limit = 1024);

      -- One row for each term of a listing, so that any term can be read in any order straight off an index.
      -- Each index also holds what a search tests on its way.
      CREATE TABLE listing_terms (
        term_hash bigint NOT NULL,
        serial bigint NOT NULL,
        min_price bigint NOT NULL,
        term_marks bigint NOT NULL,
        word_marks bigint NOT NULL,
        id uuid NOT NULL,
        title_key text COLLATE "C" NOT NULL,
        PRIMARY KEY (term_hash, serial) INCLUDE (min_price, term_marks, word_marks)
      )
      -- An index answers alone only for pages that were vacuumed since their last change.
      WITH (autovacuum_vacuum_scale_factor = 0.005, autovacuum_vacuum_insert_scale_factor = 0.02);
      CREATE INDEX listing_terms_by_price ON listing_terms (term_hash, min_price, id)
        INCLUDE (serial, term_marks, word_marks);
      CREATE INDEX listing_terms_by_title ON listing_terms (term_hash, title_key, id)
        INCLUDE (serial, min_price, term_marks, word_marks);

      -- How many listings have a term: the sum of its rows.
      CREATE TABLE term_counts (
        term_hash bigint NOT NULL,
        count bigint NOT NULL,
        term text COLLATE "C" NOT NULL,
        category_name text COLLATE "C"
      );
      CREATE INDEX term_counts_by_term ON term_counts (term_hash);
    `);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query(
      'DROP TABLE term_counts, listing_terms, listings, handle_counters, variants, products, shop',
    );
  }
}
