/** What the engine knows of the program around it. The CLI fills it from `process`. */
export interface Host {
  readonly cwd: string;
  readonly env: Readonly<Record<string, string | undefined>>;
  /** Shown, with the user and the machine, to whoever finds a stack locked. */
  readonly pid?: number;
  /** Read when an input is `-`. */
  readonly stdin?: AsyncIterable<Uint8Array>;
}
