import { seeded } from '../../support/seeded.js';

export type Dice = ReturnType<typeof diceOf>;

export function diceOf(seed: number) {
  const random = seeded(seed);
  let serial = 0;
  const pick = <T>(items: readonly T[]): T => items[Math.floor(random() * items.length)];
  return {
    /** Undefined if there are no items. */
    pick,
    chance: (odds: number) => random() < odds,
    between: (least: number, most: number) => least + Math.floor(random() * (most - least + 1)),
    weighted: <T extends string>(weights: Record<T, number>) =>
      pick(Object.entries<number>(weights).flatMap(([key, weight]) => Array<T>(weight).fill(key as T))),
    /** A name that the history has not used. */
    name: (prefix: string) => `${prefix}-${++serial}`,
  };
}
