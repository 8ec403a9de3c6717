export type Product = ReturnType<typeof product>;

/** About 1.4 KB as JSON, shaped like the storefront's. */
export function product(id: string): {
  id: string;
  title: string;
  descriptionHtml: string;
  vendor: string;
  tags: string[];
  images: { url: string; alt: string | null }[];
  minPrice: number;
  variants: { id: string; sku: string; options: Record<string, string>; price: number; available: boolean }[];
  updatedAt: string;
} {
  return {
    id,
    title: 'Ridgeline Waterproof Trail Jacket',
    descriptionHtml: DESCRIPTION,
    vendor: 'Ridgeline',
    tags: ['waterproof', 'hiking', 'recycled'],
    images: [
      { url: 'https://images.example/products/ridgeline-trail-jacket-front.jpg', alt: 'From the front' },
      { url: 'https://images.example/products/ridgeline-trail-jacket-back.jpg', alt: null },
    ],
    minPrice: 12_900,
    variants: ['S', 'M', 'L', 'XL'].map((size) => ({
      id: '0198c0de-7a11-7c3e-9d2f-5b6a7c8d9e0f',
      sku: 'RIDGE-TRAIL-JACKET',
      options: { Size: size, Colour: 'Moss' },
      price: 12_900,
      available: true,
    })),
    updatedAt: '2027-01-02T10:00:00.000Z',
  };
}

const DESCRIPTION = `<p>${'A light three-layer shell with taped seams, for long days in the rain. '.repeat(6)}</p>`;
