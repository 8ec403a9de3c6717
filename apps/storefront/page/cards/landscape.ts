const HEIGHT = 400;

/** The sky, the sun, and three ridges from far to near. */
const PALETTES = [
  ['#fbe6cf', '#f08a4b', '#b5c4ae', '#6f9484', '#2f5753'],
  ['#dcebf0', '#ffffff', '#a3c2d3', '#5f8fae', '#2c4f6e'],
  ['#fde8d4', '#fff8ec', '#eeb68c', '#d67f55', '#93452f'],
  ['#eee4ee', '#f5b79b', '#bfb0d0', '#8779a8', '#494470'],
  ['#edf1dc', '#f2c14e', '#b9cd9b', '#7ba172', '#3b654b'],
  ['#fbefcd', '#e7733f', '#e5cb8d', '#c19c55', '#75602f'],
  ['#fae0da', '#fff6ef', '#e3aca6', '#b5737c', '#67405a'],
  ['#daeee8', '#f7a072', '#9ecfc5', '#55a19c', '#21626a'],
] as const;

/** A drawing that stands in for a photograph. The same seed always gives the same one. */
export function landscape(seed: string, width = HEIGHT): SVGElement {
  const random = randomFrom(seed);
  const [sky, sun, ...ridges] = PALETTES[Math.floor(random(0, PALETTES.length))]!;
  const isAlpine = random(0, 1) < 0.55;
  const drawing = shape('svg', {
    viewBox: `0 0 ${width} ${HEIGHT}`,
    preserveAspectRatio: 'xMaxYMid slice',
    'aria-hidden': 'true',
  });
  drawing.append(
    shape('rect', { width, height: HEIGHT, fill: sky }),
    shape('circle', { cx: width + random(-320, -80), cy: random(120, 170), r: random(30, 58), fill: sun }),
    ...ridges.map((fill, nearness) => {
      const outline = ridge(random, width, 215 + nearness * 56, isAlpine && nearness < 2);
      return shape('path', { d: `${outline} V${HEIGHT} H-200 Z`, fill });
    }),
  );
  return drawing;
}

type Random = (min: number, max: number) => number;

function ridge(random: Random, width: number, level: number, isJagged: boolean): string {
  let [x, y, direction] = [random(-200, 0), level, -1];
  let outline = `M${x} ${y}`;
  while (x < width) {
    const run = isJagged ? random(55, 105) : random(150, 260);
    const nextY = level + direction * random(8, isJagged ? 52 : 32);
    const curve = isJagged ? 'L' : `C${x + run / 2} ${y} ${x + run / 2} ${nextY}`;
    [x, y, direction] = [x + run, nextY, -direction];
    outline += ` ${curve} ${x} ${y}`;
  }
  return outline;
}

/** A Lehmer generator, started from a hash of the seed. */
function randomFrom(seed: string): Random {
  const modulus = 2 ** 31 - 1;
  let state = 1;
  for (const byte of new TextEncoder().encode(seed)) state = ((state + byte) * 48271) % modulus;
  return (min, max) => {
    state = (state * 48271) % modulus;
    return min + (state / modulus) * (max - min);
  };
}

function shape(tag: keyof SVGElementTagNameMap, attributes: Record<string, string | number>): SVGElement {
  const element = document.createElementNS('http://www.w3.org/2000/svg', tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  return element;
}
