/** `compute`, run once for each distinct key. */
export function memoize<A, V>(
  compute: (argument: A) => V,
  keyOf: (argument: A) => unknown = (argument) => argument,
): (argument: A) => V {
  const known = new Map<unknown, V>();
  return (argument) => {
    const key = keyOf(argument);
    if (!known.has(key)) known.set(key, compute(argument));
    return known.get(key) as V;
  };
}
