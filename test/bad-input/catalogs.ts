import fc from 'fast-check';

// Each row of these files is on a line of its own, and has a price of its own.

export const FLAT_CSV = `sku,title,price,stock,tags,category,description,status
M-1,Mug,1.01,4,"tea, coffee",Home > Kitchen,<p>Big</p>,active
M-2,"Jug ""XL""",1.02,,glass,Home,Plain & simple,draft
M-3,Çay bardağı,"1,03 €",0,,,,active
M-4,Pot,$1.04,12,iron,Home|Stove,,active
`;

const SHOPIFY_CSV = `Handle,Title,Body (HTML),Option1 Name,Option1 Value,Variant SKU,Variant Price,Image Src
tee,Tee,<b>Soft</b>,Size,S,T-S,1.01,/tee.jpg
tee,,,,M,T-M,1.02,
cap,Cap,,Title,Default Title,'42,1.03,/cap.jpg
tee,,,,L,T-L,1.04,
`;

const WOOCOMMERCE_CSV = `ID,Type,SKU,Name,Published,Regular price,Date sale price ends,Parent,Attribute 1 name,Attribute 1 value(s)
1,variable,H,Hood,1,,,,Size,"S, M"
2,variation,H-S,Hood S,1,1.01,,H,Size,S
3,variation,H-M,Hood M,1,1.02,2031-01-01,id:1,Size,M
4,simple,B,Belt &amp; clip,1,1.03,,,,
5,"simple, virtual",,Song,-1,1.04,,,,
`;

const OBJECTS = [
  '{"id":1,"name":"Mug","price":1.01,"tags":["a","b"]}',
  '{"id":2,"name":"Jug \\"XL\\"","price":"1,02 €","brand":{"name":"Acme"}}',
  '{"id":3,"name":"Pot","price":103e-2,"categories":["Home","Stove"],"stock":null}',
  '{"id":4,"name":"Pan","price":1.04,"images":[{"src":"/pan.jpg"}]}',
];

export const CATALOGS = {
  'flat CSV': FLAT_CSV,
  Shopify: SHOPIFY_CSV,
  WooCommerce: WOOCOMMERCE_CSV,
  'JSON Lines': `${OBJECTS.join('\n')}\n`,
  'JSON array': `[\n${OBJECTS.join(',\n')}\n]`,
  'wrapped JSON': `{"products":[\n${OBJECTS.join(',\n')}\n]}`,
};

export const splinter = fc.constantFrom(
  ...'"",,;\t|\n\r\0\\{}[]:.-\' 09aé\uFEFF'.split(''),
  ...'|""|\r\n|\\u0000|\\ud83d|__proto__|constructor|1e99|null|&#0;|&#xD800;|😀'.split('|'),
);

/** Each replaces a few characters, or none, with a splinter. */
export const edits = fc.array(fc.tuple(fc.nat(), fc.constantFrom(0, 0, 1, 3, 12), splinter), {
  minLength: 1,
  maxLength: 3,
});

export function edited(text: string, changes: [number, number, string][]): string {
  return changes.reduce((result, [place, length, inserted]) => {
    const at = place % (result.length + 1);
    return result.slice(0, at) + inserted + result.slice(at + length);
  }, text);
}

export const damagedCatalogs = fc
  .tuple(fc.constantFrom(...Object.values(CATALOGS)), edits)
  .map(([text, changes]) => Buffer.from(edited(text, changes)));
