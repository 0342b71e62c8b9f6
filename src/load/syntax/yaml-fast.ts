// The `browser` build is the same parser without object spread, which on Node 20 doubles the time for small documents.
import {
  COLLECTION_STYLE,
  EVENT_ID,
  type Event,
  getScalarValue,
  type MappingEvent,
  parseEvents,
  SCALAR_STYLE,
  type ScalarEvent,
  type SequenceEvent,
  YAMLException,
} from 'js-yaml/browser';
import type { Json } from '../../base/json.js';
import type { Builder, Mapping } from './builder.js';
import { ParseError, UnsupportedSyntax } from './errors.js';
import { LIMITS, pastLimit } from './limits.js';
import { CORE_TAG } from './scalars.js';
import { isAmbiguousInFlow } from './yaml-kubectl.js';

type NodeEvent = ScalarEvent | MappingEvent | SequenceEvent;

/** js-yaml folds away a blank line after an escaped line break. */
const BLANK_AFTER_ESCAPE = /(?<!\\)(?:\\\\)*\\\n[ \t]*\n/;

/**
 * Reads one document with js-yaml's parser, which is several times faster than the `yaml` package. It throws
 * `UnsupportedSyntax` at mistakes and at rare syntax, which are then the reference reader's to judge.
 */
export function readFast(text: string, builder: Builder): Json {
  const events = eventsOf(text);
  // The first event opens the document. A text of only comments has none.
  let next = 1;
  if (events.length === 0) return null;

  const take = (): Event => events[next++] as Event;

  const tagOf = ({ tagStart, tagEnd }: NodeEvent): string | undefined => {
    if (tagStart < 0) return undefined;
    const name = /^!!([a-z]+)\s/.exec(text.slice(tagStart, tagEnd + 1))?.[1];
    if (name === undefined) throw new UnsupportedSyntax(tagStart);
    return CORE_TAG + name;
  };

  const spellingOf = (event: ScalarEvent, inFlow: boolean): string => {
    const spelling = getScalarValue(text, event);
    const { style, valueStart, valueEnd } = event;
    const isAmbiguous = inFlow && style === SCALAR_STYLE.PLAIN && isAmbiguousInFlow(spelling, text, valueEnd);
    const isMisread = style === SCALAR_STYLE.DOUBLE_QUOTED && BLANK_AFTER_ESCAPE.test(text.slice(valueStart, valueEnd));
    if (isAmbiguous || isMisread) throw new UnsupportedSyntax(valueStart);
    return spelling;
  };

  /** `above` stands in for the offset of an empty node, which js-yaml does not give. */
  const readNode = (event: Event, inFlow: boolean, above: number): Json => {
    const at = startOf(event, above);
    if (event.type === EVENT_ID.ALIAS) return builder.alias(text.slice(event.anchorStart, event.anchorEnd), at);
    const node = event as NodeEvent;
    if (node.anchorStart < 0) return readContent(node, inFlow, at);
    return builder.anchored(text.slice(node.anchorStart, node.anchorEnd), () => readContent(node, inFlow, at));
  };

  const readContent = (event: NodeEvent, inFlow: boolean, at: number): Json => {
    const tag = tagOf(event);
    if (event.type === EVENT_ID.SCALAR) {
      return builder.scalar(spellingOf(event, inFlow), event.style === SCALAR_STYLE.PLAIN, tag, at);
    }
    const read = event.type === EVENT_ID.MAPPING ? readMapping : readSequence;
    return read(event.style === COLLECTION_STYLE.FLOW, at);
  };

  const readSequence = (inFlow: boolean, at: number): Json[] => {
    const items: Json[] = [];
    for (let item = take(); item.type !== EVENT_ID.POP; item = take()) {
      builder.enter(items.length, startOf(item, at));
      items.push(readNode(item, inFlow, at));
      builder.leave();
    }
    return items;
  };

  const readMapping = (inFlow: boolean, start: number): Mapping => {
    const mapping: Mapping = {};
    for (let event = take(); event.type !== EVENT_ID.POP; event = take()) {
      const at = startOf(event, start);
      if (event.type !== EVENT_ID.SCALAR || event.anchorStart >= 0 || event.tagStart >= 0 || event.valueStart < 0) {
        throw new UnsupportedSyntax(at);
      }
      const isPlain = event.style === SCALAR_STYLE.PLAIN;
      const key = builder.key(spellingOf(event, inFlow), isPlain, undefined, at);
      builder.enter(key, at);
      const value = readNode(take(), inFlow, at);
      builder.leave();
      if (key === '<<' && isPlain) builder.merge(mapping, value, at);
      else builder.set(mapping, key, value, at);
    }
    return mapping;
  };

  const root = take();
  builder.root.at = startOf(root, 0);
  const value = readNode(root, false, 0);
  if (next + 1 < events.length) throw new UnsupportedSyntax(builder.root.at);
  return value;
}

function eventsOf(text: string): Event[] {
  try {
    // js-yaml counts the document, a scalar and a possible key as levels too.
    return parseEvents(text, { maxDepth: LIMITS.nesting + 3 });
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    const at = Math.min(error.mark?.position ?? 0, text.length - 1);
    throw error.reason.includes('maxDepth') ? new ParseError(pastLimit('nesting'), at) : new UnsupportedSyntax(at);
  }
}

/** An offset on the line where a node starts. */
function startOf(event: Event, otherwise: number): number {
  if ('anchorStart' in event && event.anchorStart >= 0) return event.anchorStart;
  if ('tagStart' in event && event.tagStart >= 0) return event.tagStart;
  if (event.type !== EVENT_ID.SCALAR) return 'start' in event ? event.start : otherwise;
  if (event.valueStart < 0) return otherwise;
  // The value of a `|` or `>` scalar starts on the line below its header.
  return event.style === SCALAR_STYLE.PLAIN ? event.valueStart : event.valueStart - 1;
}
