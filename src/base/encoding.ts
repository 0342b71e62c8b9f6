const PIECE = 65_536;

/**
 * The text of a file with `\n` line ends. As in kubectl, UTF-16 is known by its byte order mark, anything else is
 * UTF-8, and bytes that are invalid there become U+FFFD.
 */
export function decodeText(input: Uint8Array | string): { text: string; damaged: boolean } {
  const { text, damaged } = typeof input === 'string' ? { text: input, damaged: false } : decodeBytes(input);
  const body = text.startsWith('\uFEFF') ? text.slice(1) : text;
  return { text: body.includes('\r') ? withoutCarriageReturns(body) : body, damaged };
}

function decodeBytes(bytes: Uint8Array): { text: string; damaged: boolean } {
  const mark = (bytes[0] ?? 0) * 256 + (bytes[1] ?? 0);
  const encoding = mark === 0xfffe ? 'utf-16le' : mark === 0xfeff ? 'utf-16be' : 'utf-8';
  try {
    return { text: new TextDecoder(encoding, { fatal: true }).decode(bytes), damaged: false };
  } catch {
    return { text: new TextDecoder(encoding).decode(bytes), damaged: true };
  }
}

/** A piece at a time: over a whole large file, the list of matches alone would fill the heap. */
function withoutCarriageReturns(text: string): string {
  const pieces: string[] = [];
  for (let start = 0; start < text.length; ) {
    const end = start + PIECE + (text[start + PIECE] === '\n' ? 1 : 0);
    pieces.push(text.slice(start, end).split(/\r\n?/).join('\n'));
    start = end;
  }
  return pieces.join('');
}
