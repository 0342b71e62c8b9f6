import type { Key as InkKey } from 'ink';

export interface Key {
  /** One character, or a word such as `up`, `enter` or `ctrl-c`. */
  readonly name: string;
  /** `burst` came in one read with others: a held key on a slow line, type-ahead, or a paste that nothing marked. */
  readonly origin: 'typed' | 'burst' | 'pasted';
}

const FLAGS: readonly (readonly [keyof InkKey, string])[] = [
  ['upArrow', 'up'],
  ['downArrow', 'down'],
  ['leftArrow', 'left'],
  ['rightArrow', 'right'],
  ['pageUp', 'page-up'],
  ['pageDown', 'page-down'],
  ['home', 'home'],
  ['end', 'end'],
  ['return', 'enter'],
  ['escape', 'escape'],
  ['tab', 'tab'],
  ['backspace', 'backspace'],
  // ink calls the byte that most backspace keys send `delete`.
  ['delete', 'backspace'],
];
const CONTROLS: Readonly<Record<string, string>> = {
  '\u0003': 'ctrl-c',
  '\r': 'enter',
  '\n': 'enter',
  '\t': 'tab',
  '\b': 'backspace',
  '\u007f': 'backspace',
};
/** The brackets that a terminal puts around a paste, as ink reports them. */
const PASTE_MARKS: Readonly<Record<string, boolean>> = { '[200~': true, '[201~': false };

/** Turns ink's input, which may be many characters at once, into single keys. It remembers being inside a paste. */
export function keyReader(): (input: string, flags: Partial<InkKey>) => Key[] {
  let pasting = false;
  return (input, flags) => {
    if (Object.hasOwn(PASTE_MARKS, input)) {
      pasting = PASTE_MARKS[input] === true;
      return [];
    }
    const named = FLAGS.find(([flag]) => flags[flag])?.[1] ?? (flags.ctrl ? `ctrl-${input}` : undefined);
    const names = named ? [named] : flags.meta ? [] : [...input].map((character) => CONTROLS[character] ?? character);
    const origin = pasting ? 'pasted' : names.length > 1 ? 'burst' : 'typed';
    return names.map((name) => ({ name, origin }));
  };
}
