const WIDEST = 256;
const NARROWEST = 2;

/** Bounds the requests in flight. The bound halves when the server answers 429, and creeps back up. */
export class Throttle {
  #limit = WIDEST;
  #active = 0;
  readonly #waiting: (() => void)[] = [];

  async run<T>(request: () => Promise<T>): Promise<T> {
    if (this.#active < this.#limit) this.#active++;
    else await new Promise<void>((admit) => this.#waiting.push(admit));
    try {
      return await request();
    } finally {
      this.#active--;
      this.#limit = Math.min(WIDEST, this.#limit + 0.25);
      while (this.#active < this.#limit && this.#waiting.length > 0) {
        this.#active++;
        this.#waiting.shift()?.();
      }
    }
  }

  narrow(): void {
    this.#limit = Math.max(NARROWEST, Math.min(this.#limit, this.#active) / 2);
  }
}
