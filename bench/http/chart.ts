export interface Bar {
  label: string;
  detail: string;
  value: number;
  isOurs: boolean;
}

const WIDTH = 760;
const BARS_LEFT = 310;
const LONGEST_BAR = 360;
const BARS_TOP = 72;
const ROW_HEIGHT = 48;

const escape = (text: string): string => text.replace(/[<>&"]/g, (mark) => `&#${mark.charCodeAt(0)};`);

/** An SVG of bars that start at zero. It brings its own background, so it reads on a light page and a dark one. */
export function barChart(title: string, subtitle: string, bars: Bar[]): string {
  const height = BARS_TOP + bars.length * ROW_HEIGHT + 12;
  const largest = Math.max(...bars.map(({ value }) => value));
  const rows = bars.map(({ label, detail, value, isOurs }, index) => {
    const length = Math.round((value / largest) * LONGEST_BAR);
    return `  <g transform="translate(0 ${BARS_TOP + index * ROW_HEIGHT})" font-weight="${isOurs ? 700 : 400}">
    <text x="24" y="16">${escape(label)}</text>
    <text x="24" y="32" class="detail">${escape(detail)}</text>
    <rect x="${BARS_LEFT}" y="5" width="${length}" height="28" rx="3" fill="${isOurs ? '#e8590c' : '#8c959f'}"/>
    <text x="${BARS_LEFT + length + 8}" y="24">${(Math.round(value / 100) * 100).toLocaleString('en')}</text>
  </g>`;
  });
  return `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${height}" viewBox="0 0 ${WIDTH} ${height}" role="img">
  <title>${escape(title)}</title>
  <style>
    text { font-family: system-ui, sans-serif; font-size: 14px; fill: #1f2328 }
    .title { font-size: 17px; font-weight: 700 }
    .detail { font-size: 11px; font-weight: 400; fill: #59636e }
    @media (prefers-color-scheme: dark) { text { fill: #f0f6fc } .detail { fill: #9198a1 } .card { fill: #0d1117 } }
  </style>
  <rect class="card" width="${WIDTH}" height="${height}" rx="8" fill="#fff"/>
  <text x="24" y="32" class="title">${escape(title)}</text>
  <text x="24" y="52" class="detail">${escape(subtitle)}</text>
${rows.join('\n')}
</svg>
`;
}
