// Remakes docs/demo.svg: `npm run picture` applies an example to a new sandbox in a pseudo-terminal,
// and turns what the terminal showed into an animated picture that plays at the speed of the run.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { spawn } from '@lydell/node-pty';
import xterm from '@xterm/headless';

const ARGS = ['apply', 'examples/three-tiers', '--stack', 'shop'];
const [COLUMNS, ROWS] = [96, 30];
const CELL = { width: 8.4, height: 18, margin: 14 };
const [INK, PAPER] = ['#d7dce2', '#14181f'];
const PALETTE = { 1: '#f47067', 2: '#6bc46d', 3: '#e3b341', 5: '#dcbdfb', 6: '#56d4dd' };
/** Bars are drawn as shapes, since fonts disagree on these glyphs. The values are opacities. */
const BLOCKS = { '█': 1, '▒': 0.55, '░': 0.2 };
const SAMPLE_MS = 250;

const root = dirname(dirname(fileURLToPath(import.meta.url)));
const round = (number) => Number(number.toFixed(1));

/** A row as runs of cells that look alike. */
function runsOf(line) {
  const runs = [];
  for (let column = 0; column < COLUMNS; column++) {
    const cell = line.getCell(column);
    const glyph = cell.getChars() || ' ';
    const colour = (cell.isFgPalette() && PALETTE[cell.getFgColor()]) || INK;
    const look = { colour, bold: !!cell.isBold(), dim: !!cell.isDim(), inverse: !!cell.isInverse() };
    // A glyph from a fallback font may have any width, so each kind gets a run of its own.
    const key = JSON.stringify([look, glyph > '~' && glyph]);
    if (runs.at(-1)?.key === key) runs.at(-1).text += glyph;
    else runs.push({ key, column, text: glyph, ...look });
  }
  return runs;
}

function runSvg({ column, text, colour, bold, dim, inverse }) {
  const box = (y, height, paint) =>
    `<rect x="${round(column * CELL.width)}" y="${y}" width="${round(text.length * CELL.width)}" height="${height}" ${paint}/>`;
  if (text[0] in BLOCKS) return box(4, 10, `fill="${colour}" opacity="${BLOCKS[text[0]]}"`);
  if (text[0] === '─') return box(9, 1, 'opacity=".3"');
  const words = text.trim();
  if (!words) return '';
  const x = round((column + text.indexOf(words)) * CELL.width);
  const paint = `${colour === INK ? '' : ` fill="${colour}"`}${bold || inverse ? ' class="b"' : dim ? ' class="d"' : ''}`;
  const length = words.length > 1 ? ` textLength="${round(words.length * CELL.width)}"` : '';
  return `<text x="${x}" y="14"${length}${paint}>${words.replaceAll('&', '&amp;').replaceAll('<', '&lt;')}</text>`;
}

function rowSvg(line) {
  const runs = runsOf(line);
  const highlight = `<rect width="${round(COLUMNS * CELL.width)}" height="${CELL.height}" opacity=".16"/>`;
  return (runs.some(({ inverse }) => inverse) ? highlight : '') + runs.map(runSvg).join('');
}

/** Each row is a strip of its own that slides sideways from sample to sample, so one that stays is stored once. */
function picture(frames) {
  const [width, height] = [round(COLUMNS * CELL.width), ROWS * CELL.height];
  const seconds = (frames.length * SAMPLE_MS) / 1000;
  const strips = Array.from({ length: ROWS }, (_, row) => {
    const states = [...new Set(frames.map((frame) => frame[row]))];
    const stops = frames.flatMap((frame, at) => {
      if (at > 0 && frame[row] === frames[at - 1][row]) return [];
      return `${round((at / frames.length) * 100)}%{transform:translateX(${-1000 * states.indexOf(frame[row])}px)}`;
    });
    const cells = states.map(
      (svg, at) => svg && `<g transform="translate(${at * 1000} ${row * CELL.height})">${svg}</g>`,
    );
    return {
      css: `@keyframes r${row}{${stops.join('')}}`,
      svg: `<g style="animation:r${row} ${seconds}s step-end infinite">${cells.join('')}</g>`,
    };
  });
  return `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${width + 2 * CELL.margin} ${height + 2 * CELL.margin}" role="img">
<title>kplan ${ARGS.join(' ')}: the review, the run and its summary</title>
<style>text{font:14px ui-monospace,Menlo,Consolas,"DejaVu Sans Mono",monospace;white-space:pre}.b{font-weight:700}.d{opacity:.6}
${strips.map(({ css }) => css).join('\n')}</style>
<rect width="100%" height="100%" rx="8" fill="${PAPER}"/>
<svg x="${CELL.margin}" y="${CELL.margin}" width="${width}" height="${height}" fill="${INK}" xml:space="preserve">
${strips.map(({ svg }) => svg).join('\n')}
</svg></svg>
`;
}

async function record(bin, kubeconfig) {
  const env = { PATH: process.env.PATH, KUBECONFIG: kubeconfig };
  const size = { cols: COLUMNS, rows: ROWS };
  const terminal = new xterm.Terminal({ ...size, allowProposedApi: true });
  terminal.write(`$ kplan ${ARGS.join(' ')}\r\n`);
  const pty = spawn(process.execPath, [bin, ...ARGS], { ...size, name: 'xterm-256color', cwd: root, env });
  pty.onData((data) => terminal.write(data));
  let code;
  pty.onExit(({ exitCode }) => {
    code = exitCode;
  });
  const lines = () =>
    Array.from({ length: ROWS }, (_, row) => terminal.buffer.active.getLine(terminal.buffer.active.baseY + row));
  const text = () =>
    lines()
      .map((line) => line.translateToString(true))
      .join('\n');
  while (code === undefined && !text().includes('q decline')) await sleep(50);

  const frames = [];
  const sampler = setInterval(() => frames.push(lines().map(rowSvg)), SAMPLE_MS);
  const keys = [
    ['', 1500],
    ['w', 500],
    ['G', 3000],
    ['y', 300],
    ['e', 250],
    ['s', 600],
    ['\r', 0],
  ];
  for (const [key, pause] of keys) {
    if (code === undefined) pty.write(key);
    await sleep(pause);
  }
  while (code === undefined) await sleep(50);
  await sleep(4000);
  clearInterval(sampler);
  if (code !== 0) throw new Error(`kplan exited with ${code}:\n${text()}`);
  return frames;
}

const scratch = mkdtempSync(join(tmpdir(), 'kplan-demo-'));
const bin = join(scratch, 'cli', 'kplan.js');
const node = (...args) => execFileSync(process.execPath, args, { encoding: 'utf8' });
node(join(root, '.config/build.mjs'), '--cli', dirname(bin));
const place = ['--dir', join(scratch, 'sandbox')];
try {
  const { kubeconfig } = JSON.parse(node(bin, 'sandbox', 'up', ...place, '-o', 'json'));
  writeFileSync(join(root, 'docs/demo.svg'), picture(await record(bin, kubeconfig)));
} finally {
  node(bin, 'sandbox', 'down', ...place);
  rmSync(scratch, { recursive: true, force: true });
}
