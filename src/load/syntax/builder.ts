import { type FieldPath, isList, isObject, type Json } from '../../base/json.js';
import { type Diagnostic, warning } from '../../model/diagnostic.js';
import { invalidYaml, ParseError, type ParseProblem } from './errors.js';
import { LIMITS, type Limit, pastLimit, type Usage } from './limits.js';
import { CORE_TAG, keyOf, plainValue, type Scalar, taggedValue } from './scalars.js';

export type Mapping = Record<string, Json>;

/** Where a field starts, and where the fields within it do. */
export interface FieldOffsets {
  at: number;
  within?: Map<string | number, FieldOffsets>;
}

interface Anchor {
  value?: Json;
  size: number;
  height: number;
}

const MOST_WARNINGS = 20;
/** As indentation, or after a dash or a key. Text copied from a web page has these, and may still be valid YAML. */
const NO_BREAK_AS_SYNTAX = /^(?:-|[\w./-]+:)?\u00a0/;

/**
 * Makes the value of one document for any of the readers, so that they differ only in syntax. Scalars, repeated
 * keys, anchors, merges, places and limits are all settled here. A reader wraps each field in `enter` and `leave`.
 */
export class Builder {
  readonly warnings: ParseProblem[] = [];
  /** Holds the items of lists always, and every other field only if `placeEverything`. */
  readonly root: FieldOffsets = { at: 0 };
  /** Characters that aliases have added. */
  expansion = 0;

  readonly #usage: Usage;
  readonly #placeEverything: boolean;
  readonly #path: (string | number)[] = [];
  readonly #places: (FieldOffsets | undefined)[] = [this.root];
  /** Roughly the length of the document as JSON, and never more. */
  #size = 0;
  /** The size at which the current object is too large. Each item of a list is an object of its own. */
  #ceiling: number = LIMITS.objectSize;
  readonly #objects: { place: FieldOffsets; depth: number; room: number }[] = [];
  #objectDepth = 0;
  #items = 0;
  #deepest = 0;
  #anchors?: Map<string, Anchor>;
  #merged?: Map<Mapping, Set<string>>;

  constructor(usage: Usage, placeEverything: boolean) {
    this.#usage = usage;
    this.#placeEverything = placeEverything;
  }

  enter(key: string | number, at: number): void {
    const depth = this.#path.push(key);
    if (depth > this.#deepest) this.#reach(depth, at);
    const below = depth - this.#objectDepth;
    const isItem = below === 2 && typeof key === 'number' && this.#path[depth - 2] === 'items';
    const isPlaced = this.#placeEverything || isItem || (below === 1 && key === 'items');
    this.#places[depth] = isPlaced ? this.#place(key, at, depth) : undefined;
    if (isItem) this.#startItem(depth, at);
    this.#grow(typeof key === 'string' ? key.length + 4 : 2);
  }

  leave(): void {
    if (this.#path.length === this.#objectDepth) {
      const { depth = 0, room = 0 } = this.#objects.pop() ?? {};
      this.#objectDepth = depth;
      this.#ceiling = this.#size + room;
    }
    this.#path.pop();
  }

  /** Refuses a scalar that is known to be at least this long, before the work of reading it. */
  expect(length: number): void {
    if (this.#size + length > this.#ceiling)
      throw this.past('objectSize', (this.#objects.at(-1)?.place ?? this.root).at);
  }

  text(value: string): string {
    this.#grow(value.length);
    return value;
  }

  scalar(text: string, isPlain: boolean, tag: string | undefined, at: number): Scalar {
    this.expect(text.length);
    const value = this.resolve(text, isPlain, tag, at);
    if (typeof value === 'string') return this.text(value);
    if (typeof value === 'number' && !Number.isFinite(value)) {
      throw invalidYaml('Kubernetes has no infinity or NaN', at, 'put the value in quotes');
    }
    return value;
  }

  key(text: string, isPlain: boolean, tag: string | undefined, at: number): string {
    return keyOf(this.resolve(text, isPlain, tag, at), text, at);
  }

  set(mapping: Mapping, key: string, value: Json, at: number): void {
    if (Object.hasOwn(mapping, key) && !this.#merged?.get(mapping)?.delete(key)) this.repeated(key, at);
    put(mapping, key, value);
  }

  /** The value of a `<<` key. */
  merge(mapping: Mapping, value: Json, at: number): void {
    this.#merged ??= new Map();
    const merged = this.#merged.get(mapping) ?? new Set();
    this.#merged.set(mapping, merged);
    for (const source of isList(value) ? value.toReversed() : [value]) {
      if (!isObject(source)) throw invalidYaml('"<<" needs a mapping or a list of mappings', at);
      for (const [key, field = null] of Object.entries(source)) {
        const isWritten = Object.hasOwn(mapping, key) && !merged.has(key);
        if (isWritten && !this.mergesOver(key, mapping[key] !== field, at)) continue;
        merged.add(key);
        put(mapping, key, field);
      }
    }
  }

  anchored<Value extends Json>(name: string, read: () => Value): Value {
    const anchor: Anchor = { size: 0, height: 0 };
    this.#anchors ??= new Map();
    this.#anchors.set(name, anchor);
    const [size, deepest] = [this.#size, this.#deepest];
    this.#deepest = this.#path.length;
    const value = read();
    Object.assign(anchor, { value, size: this.#size - size, height: this.#deepest - this.#path.length });
    this.#deepest = Math.max(deepest, this.#deepest);
    return value;
  }

  /** The anchored value itself, not a copy. */
  alias(name: string, at: number): Json {
    const anchor = this.#anchors?.get(name);
    if (!anchor) {
      const hint = 'quote a value that starts with "*"; an anchor reaches no further than its own document';
      throw invalidYaml('an alias has no anchor above it', at, hint);
    }
    if (anchor.value === undefined) throw this.circular(at);
    this.#reach(this.#path.length + anchor.height, at);
    this.#size += anchor.size;
    this.expansion += anchor.size;
    if (this.#size > this.#ceiling || this.#usage.aliasExpansion + this.expansion > LIMITS.aliasExpansion) {
      throw this.past('aliasExpansion', at);
    }
    return anchor.value;
  }

  past(limit: Limit, at: number): ParseError {
    return new ParseError(pastLimit(limit), at);
  }

  protected circular(at: number): ParseError {
    return invalidYaml('an alias is inside its own anchor', at);
  }

  protected repeated(key: string, at: number): void {
    const hint = 'remove one of them';
    this.#warn(warning('repeated-key', `${describeKey(key)} is repeated; the last value wins`, { hint }), at);
  }

  /** To kubectl `<<` overrides the keys above it, though the specification says that it should not. */
  protected mergesOver(key: string, isChanged: boolean, at: number): boolean {
    const hint = 'move "<<" to the top of the mapping if the key should win';
    if (isChanged) this.#warn(warning('merge-overrides', `"<<" overrides ${describeKey(key)} above it`, { hint }), at);
    return true;
  }

  protected resolve(text: string, isPlain: boolean, tag: string | undefined, at: number): Scalar {
    if (isPlain && text.includes('\u00a0') && NO_BREAK_AS_SYNTAX.test(text)) {
      const hint = 'replace it with a plain space, or put the value in quotes';
      this.#warn(warning('no-break-space', 'a no-break space is read as text, not as a space', { hint }), at);
    }
    if (tag === undefined) return isPlain ? plainValue(text) : text;
    if (!tag.startsWith(CORE_TAG)) {
      const hint = 'quote a value that starts with "!"';
      this.#warn(warning('unknown-tag', 'a word that starts with "!" is a YAML tag, and is dropped', { hint }), at);
    }
    return taggedValue(text, tag, at);
  }

  #place(key: string | number, at: number, depth: number): FieldOffsets {
    const place = { at };
    const parent = this.#places[depth - 1] as FieldOffsets;
    parent.within ??= new Map();
    parent.within.set(key, place);
    return place;
  }

  #startItem(depth: number, at: number): void {
    if (this.#usage.objects + ++this.#items > 2 * LIMITS.objects) throw this.past('objects', at);
    const place = this.#places[depth] as FieldOffsets;
    this.#objects.push({ place, depth: this.#objectDepth, room: this.#ceiling - this.#size });
    this.#objectDepth = depth;
    this.#ceiling = this.#size + LIMITS.objectSize;
  }

  #grow(length: number): void {
    this.#size += length;
    if (this.#size > this.#ceiling) this.expect(0);
  }

  #reach(depth: number, at: number): void {
    if (depth > LIMITS.nesting) throw this.past('nesting', at);
    this.#deepest = Math.max(depth, this.#deepest);
  }

  #warn(diagnostic: Diagnostic, at: number): void {
    if (this.warnings.length < MOST_WARNINGS) this.warnings.push({ diagnostic, at });
  }
}

/** Where the field at `path` starts, or its nearest ancestor that is written. */
export function offsetOf(root: FieldOffsets, path: FieldPath): number {
  let field = root;
  for (const key of path) {
    const next = field.within?.get(key);
    if (!next) break;
    field = next;
  }
  return field.at;
}

function put(mapping: Mapping, key: string, value: Json): void {
  if (key !== '__proto__') mapping[key] = value;
  else Object.defineProperty(mapping, key, { value, enumerable: true, writable: true, configurable: true });
}

/** An odd key may be a value whose colon or quotes went missing, so only an ordinary one is named. */
function describeKey(key: string): string {
  return /^[\w./-]{1,320}$/.test(key) ? `the key "${key}"` : 'a key';
}
