/** What the engine knows of the program around it. The CLI fills it from `process`. */
export interface Host {
  readonly cwd: string;
  readonly env: Readonly<Record<string, string | undefined>>;
  /** Shown, with the user and the machine, to whoever finds a stack locked. */
  readonly pid?: number;
  /** Read when an input is `-`. */
  readonly stdin?: AsyncIterable<Uint8Array>;
  /** For a credential plugin, if a person is there. @internal */
  readonly terminal?: {
    /** Whether standard input is a terminal that nothing else is to be read from. */
    readonly canAsk: boolean;
    /** Nothing else draws on the terminal or reads from it until `use` has settled. */
    readonly lend: <T>(use: () => Promise<T>) => Promise<T>;
  };
}
