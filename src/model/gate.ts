import type { JsonObject } from '../base/json.js';
import type { Step } from './plan.js';
import type { Work } from './work.js';

/** An object that is not deleted stays `recorded`, or leaves the stack: `released` from its marks, or `forgotten` as it is. */
export type Fate = 'recorded' | 'released' | 'forgotten';

/** A request that is about to be sent, and that deletes its object or, as an `update`, may make a controller delete data. */
export interface DeleteRequest {
  readonly work: Work;
  readonly step: Step;
  readonly purpose: 'removal' | 'replacement' | 'clean-up' | 'update';
  /** The request names this very version of the object. */
  readonly live: JsonObject;
  /** What is written over it, or in its place around its pods. */
  readonly body?: JsonObject;
  /** When the last of the step's prerequisites ended. */
  readonly readyAt: number;
}

/** Why a request must not be sent. With no `fate` the plan no longer holds, and the step fails. */
export interface Hold {
  readonly reason: string;
  readonly fate?: Fate;
}

/** The planner's judgement of deletes, as a run asks for it. */
export interface DeleteGate {
  check(request: DeleteRequest): Promise<Hold | undefined>;
  /** The run has written this object, so no delete may take it, under whatever id. */
  written(step: Step, object: JsonObject): void;
}
