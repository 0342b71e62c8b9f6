import { spawn } from '@lydell/node-pty';
import xterm from '@xterm/headless';
import { onTestFinished } from 'vitest';
import { bin, type Cluster, folder, until } from './harness.js';

interface TerminalOptions {
  readonly columns?: number;
  readonly rows?: number;
  /** A file to pipe into standard input, which is then not a terminal. */
  readonly pipe?: string;
  readonly env?: Record<string, string>;
}

/** Around the program: a line of earlier scrollback, and a comparison of the terminal's settings. */
const SCRIPT = `
trap : INT
echo earlier output
before=$(stty -g)
if [ -n "$PIPE" ]; then cat "$PIPE" | "$@"; else "$@"; fi
code=$?
[ "$before" = "$(stty -g)" ] && settings=kept || settings=changed
echo "[exit $code, settings $settings]"
read -r _
`;

/** Runs the built CLI in a real pseudo-terminal, and reads its screen through a terminal emulator. */
export function inTerminal(cluster: Cluster, args: readonly string[], options: TerminalOptions = {}) {
  const { columns: cols = 80, rows = 24, pipe = '' } = options;
  const home = folder();
  const env = { PATH: process.env.PATH, HOME: home, KUBECONFIG: cluster.kubeconfig, PIPE: pipe, ...options.env };
  const command = ['-c', SCRIPT, 'sh', process.execPath, bin(), ...args];
  const pty = spawn('sh', command, { name: 'xterm-256color', cols, rows, cwd: home, env });
  const emulator = new xterm.Terminal({ cols, rows, allowProposedApi: true });
  let raw = '';
  pty.onData((data) => {
    raw += data;
    emulator.write(data);
  });
  onTestFinished(() => pty.kill());

  /** The full screen while the TUI is up, and after that the scrollback, with wrapped lines joined. */
  function text(): string {
    const buffer = emulator.buffer.active;
    const lines = Array.from({ length: buffer.length }, (_, at) => buffer.getLine(at));
    return lines
      .map((line) => (line?.isWrapped ? '' : '\n') + line?.translateToString(true))
      .join('')
      .slice(1);
  }

  async function shows(pattern: RegExp): Promise<string> {
    return until(() => pattern.test(text()) && text()).catch(() => {
      throw new Error(`the terminal never showed ${pattern}:\n${text()}`);
    }) as Promise<string>;
  }

  return {
    text,
    shows,
    raw: () => raw,
    send: (keys: string) => pty.write(keys),
    resize(columns: number, height: number) {
      emulator.resize(columns, height);
      pty.resize(columns, height);
    },
    async approve() {
      pty.write('a');
      await shows(/Type yes/);
      pty.write('yes');
      await shows(/: yes█/);
      pty.write('\r');
    },
    async exit() {
      const scrollback = await shows(/\[exit \d+, settings \w+\]/);
      const restored =
        scrollback.includes('settings kept') &&
        scrollback.startsWith('earlier output') &&
        emulator.buffer.active.type === 'normal' &&
        !emulator.modes.bracketedPasteMode &&
        raw.lastIndexOf('\u001b[?25h') >= raw.lastIndexOf('\u001b[?25l');
      return { code: Number(/\[exit (\d+)/.exec(scrollback)?.[1]), restored, scrollback };
    },
  };
}
