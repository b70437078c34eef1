import { sameData } from "@keelson/data";
import { type Declaration, type Graph, type Callback, type Invocation, currentGraph, currentInvocation } from "./graph";
import { isThenable } from "./evaluation";
import { thrownOnSecret } from "./masking/callback-errors";
import { processState } from "./process-state";
import { awaitProgram } from "./promises";
import { type Evaluated, secretParts } from "./secrecy";
import { captureLocation } from "./source-location";
import { UNKNOWN, callOnKnownParts, isPartial } from "./unknown";

type UserFunction = (value: unknown) => unknown;

/** Has a value evaluated in every run, for its effects and errors, even if no resource uses it. */
export function registerCallback(result: unknown, source: unknown, code?: UserFunction, declares = true): Callback {
  const [graph, outer] = [currentGraph(), currentInvocation()];
  const siblings = outer?.callbacks ?? graph.callbacks;
  const callback: Callback = {
    name: `${outer ? `${outer.callback.name}.` : "apply-"}${++(outer ?? graph).callbackCount}`,
    mayDeclare: declares && (outer?.callback.mayDeclare ?? true),
    result,
    source: outer ? [source, outer.callback.source] : source,
    consumed: false,
    ran: !code,
    location: code ? captureLocation(registerCallback) : () => undefined,
  };
  const upstream = graph.callbacksByResult.get(source as object);
  if (upstream) upstream.consumed = true;
  graph.callbacksByResult.set(result as object, callback);
  if (outer ? outer.state === "running" : graph.isOpen) siblings.push(callback);
  graph.mocked?.applied(callback);
  return callback;
}

export function addToGraph(declaration: Declaration): void {
  const { graph, parent } = declaration;
  declaration.index = graph.declarations.push(declaration) - 1;
  parent?.children.push(declaration);
}

/** Makes what one call of a callback has declared part of the program. */
function commit(graph: Graph, { declarations, callbacks }: Invocation): void {
  declarations.forEach(addToGraph);
  for (const callback of callbacks) {
    const earlier = graph.callbacks.findLast(({ name }) => name === callback.name);
    if (earlier) Object.assign(earlier, { ran: true, consumed: true });
    graph.callbacks.push(callback);
  }
}

/**
 * The function that calls a user's callback. It calls again only for a new input: a plan and an apply often see the
 * same, and it may have effects. The resources of a call count only if that call needed nothing unknown. They are
 * declared once: from then on the callback is not called again, and its result stays.
 */
export function callbackRunner(callback: Callback, code: UserFunction): (input: Evaluated) => Promise<unknown> {
  const [graph, outerSecrets] = [currentGraph(), currentInvocation()?.secrets ?? []];
  // A nested callback is a new function in each call of the outer one, so it is identified by its name and its source.
  const key = `${callback.name}\n${String(code)}`;
  const call = async (input: Evaluated): Promise<unknown> => {
    const invocation: Invocation = {
      callback,
      input,
      secrets: [...outerSecrets, ...secretParts(input)],
      declarations: [],
      callbacks: [],
      callbackCount: 0,
      state: "running",
    };
    const run = (value: unknown): unknown => {
      const result = code(value);
      return isThenable(result) ? awaitProgram(result, "Its result") : result;
    };
    try {
      const result = await processState.context.run({ graph, insideApply: true, invocation }, () =>
        callOnKnownParts(input.value, run),
      );
      const declares = invocation.declarations.length > 0;
      if (graph.finalResults.has(key)) return graph.finalResults.get(key);
      if (result === UNKNOWN || (declares && isPartial(result))) return UNKNOWN;
      invocation.state = "committed";
      callback.ran = true;
      commit(graph, invocation);
      if (declares) graph.finalResults.set(key, result);
      const returned = graph.callbacksByResult.get(result as object);
      if (returned && invocation.callbacks.includes(returned)) returned.consumed = true;
      return result;
    } catch (error) {
      throw outerSecrets.length > 0 ? thrownOnSecret(error, outerSecrets) : error;
    } finally {
      if (invocation.state === "running") invocation.state = "discarded";
    }
  };
  let last: { value: unknown; partial: boolean; result: Promise<unknown> } | undefined;
  return async (input) => {
    const { value } = input;
    if (!graph.finalResults.has(key)) {
      const partial = isPartial(value);
      if (value === UNKNOWN) return UNKNOWN;
      if (last?.partial !== partial || !sameData(last.value, value)) last = { value, partial, result: call(input) };
      return last.result;
    }
    callback.ran = true;
    return graph.finalResults.get(key);
  };
}
