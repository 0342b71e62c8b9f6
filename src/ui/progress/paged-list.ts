const PAGE = 256;

/** An immutable list with holes, in which a change copies one page and the table of pages, not every item. */
export interface PagedList<Item> {
  readonly length: number;
  readonly pages: readonly (readonly Item[] | undefined)[];
}

export const EMPTY_LIST: PagedList<never> = { length: 0, pages: [] };

export function itemAt<Item>(list: PagedList<Item>, index: number): Item | undefined {
  return list.pages[Math.floor(index / PAGE)]?.[index % PAGE];
}

export function withItem<Item>(list: PagedList<Item>, index: number, item: Item): PagedList<Item> {
  const number = Math.floor(index / PAGE);
  const pages = list.pages.slice();
  const page = pages[number]?.slice() ?? [];
  page[index % PAGE] = item;
  pages[number] = page;
  return { length: Math.max(list.length, index + 1), pages };
}

/** In order, without the holes. */
export function itemsOf<Item>(list: PagedList<Item>): Item[] {
  return list.pages.flatMap((page) => page ?? []);
}
