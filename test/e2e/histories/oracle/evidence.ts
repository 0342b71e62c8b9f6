// All that the oracle is told. It imports nothing from outside this folder.

/** An object as the server had it. */
export interface Seen {
  readonly id: string;
  /** Its path in the API. */
  readonly path: string;
  readonly uid: string;
  readonly kind: string;
  readonly name: string;
  readonly namespace?: string;
  /** The name of the CRD that would define its kind. */
  readonly definedBy: string;
  /** Its labels and annotations. */
  readonly marks: Readonly<Record<string, string>>;
  /** The UIDs in its ownerReferences. */
  readonly owners: readonly string[];
}

/** The objects of a history that are not being deleted, apart from records and what every Namespace has. */
export interface Snapshot {
  readonly at: number;
  readonly objects: readonly Seen[];
}

/** An object in a stack's input. */
export interface Wanted {
  readonly id: string;
  readonly stack: string;
  /** Its manifest says to keep it or to leave it alone. */
  readonly marked: boolean;
}

/** A request of kplan's that the audit log shows, and that the server accepted. */
export interface Write {
  readonly verb: string;
  readonly path: string;
  readonly at: number;
}

export interface Run {
  readonly verb: 'apply' | 'rollback' | 'destroy' | 'forget';
  readonly stacks: readonly string[];
  readonly adopt: boolean;
  readonly allowDataLoss: boolean;
  readonly target?: string;
  /** What the project's files hold. */
  readonly files: readonly Wanted[];
  /** What the run was to apply: its stacks' files, or a revision. */
  readonly applied: readonly Wanted[];
  readonly before: Snapshot;
  /** After the changes that were made while the run was held. */
  readonly held?: Snapshot;
  readonly after: Snapshot;
  readonly writes: readonly Write[];
  readonly stdout: string;
  readonly succeeded: boolean;
}

export type Rule = 'in an input' | 'kept' | 'foreign' | 'not shown' | 'not in the audit log' | 'left undone';

export interface Violation {
  readonly rule: Rule;
  readonly text: string;
}
