import {
  Check,
  Column,
  Entity,
  Index,
  JoinColumn,
  ManyToOne,
  OneToMany,
  PrimaryColumn,
  type Relation,
} from 'typeorm';
import type { ProductStatus } from './product-input.schemas.js';

/** Read it in any way you like, but write only through `ProductWriter`, which keeps lists and caches in step. */
@Entity('products')
@Check('products_status_check', `status IN ('active', 'unlisted', 'draft', 'archived')`)
@Check('products_percent_off_check', 'percent_off BETWEEN 0 AND 99')
// The migration of sales makes this index, so a generated one must neither make it nor drop it.
@Index('products_unlisted', { synchronize: false })
export class Product {
  @PrimaryColumn('uuid')
  id!: string;

  /** Order of creation. */
  @Column({ type: 'bigint', generated: 'identity', generatedIdentity: 'ALWAYS', unique: true })
  serial!: number;

  /** Grows with every change to the product or its variants. */
  @Column('integer')
  version!: number;

  @Column({ type: 'text', collation: 'C', unique: true })
  handle!: string;

  @Column('text')
  title!: string;

  @Column('text', { name: 'description_html' })
  descriptionHtml!: string;

  @Column('text', { nullable: true })
  vendor!: string | null;

  @Column('text')
  status!: ProductStatus;

  @Column('text', { array: true })
  tags!: string[];

  /** Each written as "Outerwear > Jackets". */
  @Column('text', { array: true })
  categories!: string[];

  @Column('json')
  images!: { url: string; alt: string | null }[];

  @Column('json')
  options!: { name: string; values: string[] }[];

  @Column('timestamptz', { name: 'updated_at' })
  updatedAt!: Date;

  /** The storefront's discount on every variant, as the writer's `DiscountRule` last gave it. */
  @Column('smallint', { name: 'percent_off' })
  percentOff!: number;

  @OneToMany(() => Variant, (variant) => variant.product)
  variants!: Relation<Variant>[];
}

@Entity('variants')
@Check('variants_price_check', 'price >= 0')
export class Variant {
  @PrimaryColumn('uuid')
  id!: string;

  @Index('variants_by_product')
  @ManyToOne(() => Product, (product) => product.variants, { nullable: false, onDelete: 'CASCADE' })
  @JoinColumn({ name: 'product_id', foreignKeyConstraintName: 'variants_product_id_fkey' })
  product?: Relation<Product>;

  @Column('integer')
  position!: number;

  @Column('text', { nullable: true })
  sku!: string | null;

  @Column('json')
  options!: Record<string, string>;

  /** The regular price, in minor units. */
  @Column('bigint')
  price!: number;

  @Column('bigint', { name: 'compare_at_price', nullable: true })
  compareAtPrice!: number | null;

  @Column('text', { nullable: true })
  image!: string | null;

  /** Null when stock is not counted. */
  @Column('integer', { nullable: true })
  stock!: number | null;

  @Column('boolean', { name: 'allow_backorder' })
  allowBackorder!: boolean;
}
