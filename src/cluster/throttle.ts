const MAX_IN_FLIGHT = 256;
const MIN_IN_FLIGHT = 2;

/** Bounds the requests in flight. The bound halves when the server answers 429, and grows again with each reply. */
export class Throttle {
  #limit = MAX_IN_FLIGHT;
  #active = 0;
  readonly #waiting: (() => void)[] = [];

  async run<T>(request: () => Promise<T>): Promise<T> {
    if (this.#active < this.#limit) this.#active++;
    else await new Promise<void>((admit) => this.#waiting.push(admit));
    try {
      return await request();
    } finally {
      this.#active--;
      this.#limit = Math.min(MAX_IN_FLIGHT, this.#limit + 0.25);
      while (this.#active < this.#limit && this.#waiting.length > 0) {
        this.#active++;
        this.#waiting.shift()?.();
      }
    }
  }

  halve(): void {
    this.#limit = Math.max(MIN_IN_FLIGHT, Math.min(this.#limit, this.#active) / 2);
  }
}
