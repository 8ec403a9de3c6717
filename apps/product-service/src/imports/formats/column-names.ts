/** What `map` can name. */
export const FIELDS = [
  'title',
  'price',
  'compareAtPrice',
  'salePrice',
  'saleStarts',
  'saleEnds',
  'handle',
  'id',
  'sku',
  'url',
  'type',
  'parent',
  'description',
  'shortDescription',
  'vendor',
  'category',
  'tags',
  'status',
  'published',
  'draft',
  'visibility',
  'stock',
  'inStock',
  'stockTracker',
  'allowBackorder',
  'image',
  'imagePosition',
  'imageAlt',
  'variantImage',
] as const;

export type Field = (typeof FIELDS)[number] | `option${number}${'Name' | 'Value'}`;
export type Format = 'shopify' | 'woocommerce' | 'flat';

/** Each field's column names, split by bars. Where a file has several, the first listed wins. */
type Names = Partial<Record<Field, string>>;

const PUBLISHED =
  'Published|Publié|Yayımlanmış|Опубликован|Опубликовано|Veröffentlicht|Publicado|Pubblicato|Gepubliceerd';
const VISIBILITY =
  'Visibility in catalog|Visibility in catalogue|Visibilité dans le catalogue|Katalogda görünürlük|Видимость в каталоге|Sichtbarkeit im Katalog|Visibilidad en el catálogo';

const shopify: Names = {
  handle: 'Handle|URL handle',
  title: 'Title',
  description: 'Body (HTML)|Description',
  vendor: 'Vendor',
  type: 'Type',
  category: 'Product category',
  tags: 'Tags',
  published: 'Published|Published on online store',
  status: 'Status',
  sku: 'Variant SKU|SKU',
  stock: 'Variant Inventory Qty|Inventory quantity',
  allowBackorder: 'Variant Inventory Policy|Continue selling when out of stock',
  stockTracker: 'Variant Inventory Tracker|Inventory tracker',
  price: 'Variant Price|Price',
  compareAtPrice: 'Variant Compare At Price|Compare-at price',
  image: 'Image Src|Product image URL',
  imagePosition: 'Image position',
  imageAlt: 'Image alt text',
  variantImage: 'Variant Image|Variant image URL',
};

const woocommerce: Names = {
  id: 'ID|Kimlik',
  type: 'Type|Tür|Тип|Typ|Tipo',
  sku: 'SKU|UGS|Stok kodu (SKU)|Артикул|Artikelnummer',
  title: 'Name|Nom|İsim|Имя|Nombre|Title',
  published: PUBLISHED,
  status: 'Status',
  visibility: VISIBILITY,
  shortDescription:
    'Short description|Description courte|Kısa açıklama|Короткое описание|Краткое описание|Kurzbeschreibung|Descripción corta',
  description: 'Description|Açıklama|Описание|Beschreibung|Descripción',
  inStock: 'In stock?|En stock ?|Stokta?|В наличии?|Vorrätig?|¿Existencias?|¿En inventario?',
  stock: 'Stock|Stok|Запасы|Bestand|Lager|Inventario',
  allowBackorder:
    'Backorders allowed?|Autoriser les commandes de produits en rupture ?|Ön Siparişe İzin Ver?|Lieferrückstände erlaubt?|¿Permitir reservas de productos agotados?',
  price: 'Regular price|Tarif régulier|Normal fiyat|Базовая цена|Regulärer Preis|Precio normal',
  salePrice:
    'Sale price|Tarif promo|İndirimli satış fiyatı|Акционная цена|Цена распродажи|Angebotspreis|Precio rebajado',
  saleStarts:
    'Date sale price starts|Date de début de promo|İndirimli fiyatın başladığı tarih|Дата начала действия скидки|Datum, an dem Angebotspreis beginnt|Día en que empieza el precio rebajado',
  saleEnds:
    'Date sale price ends|Date de fin de promo|İndirimli fiyatın bittiği tarih|Дата окончания действия скидки|Datum, an dem Angebotspreis endet|Día en que termina el precio rebajado',
  category: 'Categories|Catégories|Kategoriler|Категории|Kategorien|Categorías',
  tags: 'Tags|Étiquettes|Etiketler|Метки|Schlagwörter|Etiquetas',
  image: 'Images|Görseller|Изображения|Bilder|Imágenes',
  parent: 'Parent|Ebeveyn|Родительский|Übergeordnetes Produkt|Superior',
  vendor: 'Brands|Marques|Markalar|Бренды|Marken|Marcas',
};

const flat: Names = {
  title: 'title|name|product name|product title|nombre|título|nom|titre|titel|product|producto',
  price: 'price|unit price|precio|prix|preis',
  compareAtPrice: 'compare at price|compare at|list price|original price',
  salePrice: 'sale price',
  handle: 'handle|slug',
  id: 'id|product id',
  sku: 'sku',
  url: 'url|link|product url',
  description: 'description|description html|descripción|beschreibung',
  vendor: 'vendor|brand|manufacturer|marca|marque|marke',
  category: 'categories|category|categorías|categoría|catégorie|kategorie',
  tags: 'tags|etiquetas',
  image: 'images|image|image url|image link|imagen',
  status: 'status|product status|estado|statut',
  published: `${PUBLISHED}|is published|active|is active|enabled|visible|activo`,
  draft: 'draft|is draft',
  visibility: `visibility|${VISIBILITY}`,
  stock: 'stock|stock quantity|inventory|inventory quantity|quantity|qty',
  inStock: 'in stock|available',
  allowBackorder: 'allow backorder',
};

export const COLUMN_NAMES: Record<Format, Names> = { shopify, woocommerce, flat };

/** `#` stands for the option's number. */
export const OPTION_NAMES = {
  Name: 'Option# name|Attribute # name|Nom de l’attribut #|Nitelik # ismi|Имя атрибута #|Название атрибута #|Attribut # Name|Nombre del atributo #',
  Value:
    'Option# value|Attribute # value(s)|Valeur(s) de l’attribut #|Nitelik # değer(ler)i|Значения атрибутов #|Attribut # Wert(e)|Valor(es) del atributo #',
};

/** Columns that only a Shopify file has. */
export const SHOPIFY_ONLY_NAMES = 'Variant Price|Variant SKU|URL handle|Option1 value|Image Src';
