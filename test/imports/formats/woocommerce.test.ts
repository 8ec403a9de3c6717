import { expect, test } from 'vitest';
import { read } from './read.js';

test.each([
  'ID,Type,SKU,Name,Published,Parent,Regular price,Sale price,Attribute 1 name,Attribute 1 value(s)',
  'ID,Type,UGS,Nom,Publié,Parent,Tarif\u00a0régulier,Tarif promo,Nom de l’attribut 1,Valeur(s) de l’attribut 1 ',
  'Kimlik,Tür,Stok kodu (SKU),İsim,Yayımlanmış,Ebeveyn,Normal fiyat,İndirimli satış fiyatı,Nitelik 1 ismi,Nitelik 1 değer(ler)i',
  '\n\t\uFEFFID,Тип,Артикул,Имя,Опубликован,Родительский,Базовая цена,Акционная цена,Имя атрибута 1,Значения атрибутов 1',
  'ID,Typ,Artikelnummer,Name,Veröffentlicht,Übergeordnetes Produkt,Regulärer Preis,Angebotspreis,Attribut 1 Name,Attribut 1 Wert(e)',
  'ID,Tipo,SKU,Nombre,Publicado,Superior,Precio normal,Precio rebajado,Nombre del atributo 1,Valor(es) del atributo 1',
])('variations find their parent, before or after them, under %j', (header) => {
  const { products, rejectedLines } = read([
    header,
    '2,variation,,,1,id:1,"27,9",20,Size,S',
    `1,variable,900,Hat &amp; Scarf,'-1,,99,,Size,"S, M"`,
    '3,"variation, virtual",,,-1,900,30,,Size,',
  ]);
  expect(rejectedLines).toEqual([]);
  expect(products).toMatchObject([
    { identity: { kind: 'id', value: '1' }, title: 'Hat & Scarf', sku: '900', status: 'draft' },
  ]);
  expect(products[0].variants).toEqual([
    { options: { Size: 'S' }, price: 2000, compareAtPrice: 2790, sku: null },
    { options: {}, price: 3000, compareAtPrice: null, sku: null },
  ]);
});

test('what cannot be sold is listed: groups, unpriced rows and variations with no one parent', () => {
  const result = read([
    'Type,SKU,Name,Regular price,Sale price (Guest),Parent',
    'bundle,,Kit,5,0.00',
    'grouped,,Set,5',
    'external,,Link',
    'variation,,,5,,none',
    'variable,twin,Left',
    'variable,twin,Right',
    'variation,,,5,,twin',
  ]);
  expect(result).toMatchObject({ prices: [500], rejectedLines: [3, 4, 5, 6, 7, 8] });
});

test('only published products show, and hidden ones are unlisted', () => {
  const rows = ['1,visible', '1,hidden', '0,visible', '-1,hidden', '2,visible', 'false,', '7,'];
  expect(
    read(['Name,Regular price,Published,Visibility in catalogue', ...rows.map((row) => `Hat,5,${row}`)]),
  ).toMatchObject({
    statuses: ['active', 'unlisted', 'draft', 'draft', 'draft', 'draft'],
    rejectedLines: [8],
  });
  expect(read(['Name,Regular price,Visibility in catalog', 'Hat,5,visible']).statuses).toEqual([undefined]);
});

test('a sale price applies only between its dates', () => {
  const dates = [
    '2030-01-01,2030-06-15',
    '2030-06-16,',
    ',2030-06-15 9:00:00',
    ',01/02/2031',
    ',01/12/2030',
    'spring,',
  ];
  const header = 'Name,Regular price,Sale price,Date sale price starts,Date sale price ends';
  expect(read([header, ...dates.map((pair) => `Hat,5,4,${pair}`)])).toMatchObject({
    prices: [400, 500, 500, 400],
    rejectedLines: [6, 7],
  });
});

test('stock follows the count, the flags and the parent, and a switched-off variation has none', () => {
  const { variants } = read([
    'Type,SKU,Name,Parent,Regular price,Published,In stock?,Stock,Backorders allowed?',
    'variable,hat,Hat,,,1,1,8,0',
    ...["1,1,'-2,notify", '1,1,,0', '1,0,,0', '1,backorder,,0', '1,1,parent,0', '0,1,5,1'].map(
      (row) => `variation,,,hat,5,${row}`,
    ),
  ]);
  expect(variants.map(({ stock, allowBackorder }) => [stock, allowBackorder])).toEqual([
    [-2, true],
    [null, false],
    [0, false],
    [null, true],
    [8, false],
    [0, false],
  ]);
});

test('lists and descriptions are unescaped', () => {
  const { products } = read([
    'Name,Regular price,Categories,Tags,Description',
    String.raw`Hat,5,"Wear > Hats\, caps, Gifts",'90s,one\ntwo \\n`,
  ]);
  expect(products[0]).toMatchObject({
    categories: ['Wear > Hats, caps', 'Gifts'],
    tags: ["'90s"],
    descriptionHtml: String.raw`one<br>two \n`,
  });
});
