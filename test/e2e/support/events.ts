/** `Kind/name`, for an id. */
export const short = (id) => id.replace(/^(\w+)[^/]*\/(?:.*\/)?/, '$1/');

/** A finished run with `-o json`. `story` has `started Job/seed` and the like, in order. */
export function parseRun(result) {
  const events = result.stdout
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line));
  const of = (type, name = undefined) =>
    events.filter((event) => event.type === `step.${type}` && (!name || short(event.resource) === name));
  return {
    ...result,
    events,
    of,
    story: events.flatMap(({ type, resource }) => (resource ? `${type.slice(5)} ${short(resource)}` : [])),
    ran: of('started').flatMap(({ action, resource }) => (action === 'keep' ? [] : short(resource))),
  };
}

/** Throws unless each of `expected` is in `actual`, after the one before it. */
export function inOrder(actual, ...expected) {
  let from = 0;
  for (const one of expected) {
    from = actual.indexOf(one, from) + 1;
    if (from === 0)
      throw new Error(`expected in order: ${expected.join(', ')}\nno ${one} in its place in:\n${actual.join('\n')}`);
  }
}
