import type { State } from "../resolve/node";
import type { Planned, Role } from "./role";

export const NO_STATE: State = { value: {}, secrets: [] };

/** A plan with nothing to do. */
export function idle(state: () => State | Promise<State> = () => NO_STATE): Planned {
  return { steps: [], state, perform: async () => ({ state }) };
}

/** Components and providers, whose work is done once the program is resolved. */
export const inertRole: Role = { plan: async () => idle() };
