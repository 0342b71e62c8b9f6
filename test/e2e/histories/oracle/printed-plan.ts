/** The deletes in the plan that a run printed: for each id, the ids that it is said to take along. */
export function printedDeletes(stdout: string): Map<string, string[]> {
  const steps = stdout.matchAll(/^ {2}- (\S+).*((?:\n {6}.*)*)/gm);
  return new Map(
    Array.from(steps, ([, id, details]) => [
      id,
      Array.from(details.matchAll(/takes along ([^\s,]+)/g), ([, one]) => one),
    ]),
  );
}
