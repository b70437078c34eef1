import { type Fields, someLeaf } from "@keelson/data";
import type { Body } from "./bodies";
import { KeelsonError } from "./errors";
import { isThenable } from "./evaluation";
import { type Declaration, type Graph, currentGraph, currentInvocation } from "./graph";
import { checkOptions, inherit, objectOnlyOptions } from "./option-rules";
import type { AnyOptions, ResourceTransformationResult } from "./options";
import type { ResourceLike } from "./output-types";
import { addToGraph } from "./callbacks";
import { isPartial } from "./unknown";
import { awaitProgram } from "./promises";
import { deferRejection, snapshot } from "./snapshot";
import { type SourceLocation, formatLocation } from "./source-location";

export const DECLARATION: unique symbol = Symbol.for("keelson.resource");

export function getDeclaration(value: unknown): Declaration | undefined {
  return typeof value === "object" && value !== null
    ? (value as { [DECLARATION]?: Declaration })[DECLARATION]
    : undefined;
}

export function isGroup({ role }: { role: string }): boolean {
  return role === "component" || role === "deferred";
}

/** The declaration itself, then its parent, and so on. */
export function selfAndAncestors(declaration: Declaration | undefined): Declaration[] {
  const lineage: Declaration[] = [];
  for (let next = declaration; next; next = next.parent) lineage.push(next);
  return lineage;
}

/** The secrets that the callbacks which declared a resource, or its ancestors, held as plain text. */
export function callbackSecrets(declaration: Declaration | undefined): unknown[] {
  return selfAndAncestors(declaration).flatMap(({ madeBy }) => madeBy?.secrets ?? []);
}

/** The last part of a type: `Deployment` of `kubernetes:apps/v1:Deployment`. */
export function shortType(type: string): string {
  return type.slice(type.lastIndexOf(":") + 1);
}

export interface Request {
  type: string;
  name: string;
  props: Fields;
  options: AnyOptions;
  body: Body;
  location: () => SourceLocation | undefined;
}

class TooLate extends KeelsonError {
  constructor(readonly graph: Graph) {
    super(
      "It was created after the program had finished, or had stayed busy for longer than --program-timeout. " +
        "Call run() last, after every await.",
    );
  }
}

/** Adds a resource to the current graph. An error names the resource and its line. */
export function declare(resource: ResourceLike, request: Request): Declaration {
  try {
    return register(resource, request);
  } catch (error) {
    if (!KeelsonError.isInstance(error)) throw error;
    const location = request.location();
    const name = typeof request.name === "string" ? ` ${request.name}` : "";
    const place = location ? ` (${formatLocation(location)})` : "";
    const message = `${shortType(String(request.type))}${name}${place}: ${error.message}`;
    // The program may well catch this error, and the run would then go on without the resource.
    if (error instanceof TooLate) error.graph.log({ severity: "error", message, fatal: true });
    throw new KeelsonError(message);
  }
}

const NOTHING_HANDED_DOWN: Declaration["handedDown"] = { transformations: [], transforms: [] };

/**
 * The transformations that a resource passes on to its children. Most resources add none, and share their parent's
 * lists.
 */
function handDown(
  { transformations, transforms }: Pick<AnyOptions, "transformations" | "transforms">,
  above: Declaration["handedDown"],
): Declaration["handedDown"] {
  if (!transformations && !transforms) return above;
  return {
    transformations: [...(transformations ?? []), ...above.transformations],
    transforms: [...(transforms ?? []), ...above.transforms],
  };
}

function register(resource: ResourceLike, { type, name, props, options, body, location }: Request): Declaration {
  if (typeof type !== "string" || !type) throw new KeelsonError("The type must be a string, such as acme:web:App.");
  if (typeof name !== "string" || !name)
    throw new KeelsonError("The first argument must be a name, as a plain string.");
  const parent = getDeclaration(options.parent);
  if (options.parent && !parent) throw new KeelsonError("The option parent must be a resource.");
  const graph = parent?.graph ?? currentGraph();
  const invocation = currentInvocation();
  if (invocation && !invocation.callback.mayDeclare)
    throw new KeelsonError(
      "It is declared inside an apply() callback that has { declares: false }. Remove that option.",
    );
  const inCallback = invocation !== undefined && invocation.state !== "committed";
  if (!inCallback && !graph.isOpen && !selfAndAncestors(parent).some(({ expanding }) => expanding))
    throw new TooLate(graph);
  // A group's arguments are read later, when it would be too late to find an unknown part in them.
  if (invocation && isGroup(body) && isPartial(invocation.input.value)) someLeaf(props, () => false);

  checkOptions(options);
  if (options.dependsOn || options.aliases) [options.dependsOn, options.aliases].flat().forEach(deferRejection);
  const handedDown = handDown(options, parent?.handedDown ?? NOTHING_HANDED_DOWN);
  const declaration: Declaration = {
    graph,
    index: -1,
    type,
    name,
    qualifiedType: parent ? `${parent.qualifiedType}$${type}` : type,
    parent,
    children: [],
    body,
    location,
    // A component's arguments are its own business, and may be anything.
    props: isGroup(body) ? props : snapshot(props),
    ownOptions: { ...options },
    options,
    handedDown,
    transforms: handedDown.transforms,
    madeBy: invocation,
  };
  for (const transformation of handedDown.transformations.concat(graph.transformations)) {
    accept(
      declaration,
      transformation({ resource, type, name, props: declaration.props, opts: declaration.ownOptions }),
    );
  }
  settleOptions(declaration);
  const added = declaration.ownOptions.transforms?.filter((transform) => !options.transforms?.includes(transform));
  declaration.handedDown = handDown({ transforms: added }, handedDown);
  const own = declaration.handedDown.transforms;
  declaration.transforms = own.length > 0 ? [...own, ...graph.transforms] : graph.transforms;
  if (inCallback) invocation.declarations.push(declaration);
  else addToGraph(declaration);
  graph.mocked?.declared(declaration);
  return declaration;
}

function accept(declaration: Declaration, result: ResourceTransformationResult | undefined | void): void {
  if (!result) return;
  if (isThenable(result)) {
    deferRejection(result);
    throw new KeelsonError("A transformation can't be asynchronous. Pass it in the option transforms instead.");
  }
  if (!result.props) throw new KeelsonError("A transformation must return { props, opts }, or nothing.");
  const options = result.opts ?? declaration.ownOptions;
  if (options.parent && getDeclaration(options.parent) !== declaration.parent) {
    throw new KeelsonError("A transformation can't change a resource's parent.");
  }
  declaration.props = isGroup(declaration.body) ? result.props : snapshot(result.props);
  declaration.ownOptions = options;
}

function inheritOptions(declaration: Declaration): void {
  const { ownOptions, parent } = declaration;
  checkOptions(ownOptions);
  let group = parent;
  while (group && !isGroup(group.body)) group = group.parent;
  const options = inherit(ownOptions, { parent: parent?.options, group: group?.options });
  const { defaults } = declaration.graph;
  declaration.options = defaults ? { ...defaults.options, ...options } : options;
}

function settleOptions(declaration: Declaration): void {
  const { graph, ownOptions, body } = declaration;
  inheritOptions(declaration);
  for (const name of ["version", "pluginDownloadURL"] as const)
    if (ownOptions[name] != null) graph.warnOnce(`The option ${name} has no effect: Keelson has no plugins.`);
  for (const name of isGroup(body) ? objectOnlyOptions(ownOptions) : []) {
    const message = `The option ${name} has no effect on a component. Set it on the children with a transformation.`;
    graph.log({ severity: "warning", message, resource: declaration });
  }
}

/** Runs a declaration's transforms, and inherits what those of its ancestors have changed. Parents go first. */
export async function runTransforms(declaration: Declaration): Promise<void> {
  const { type, name, body, transforms, parent } = declaration;
  if (transforms.length === 0 && !parent) return;
  declaration.transforms = [];
  for (const transform of transforms) {
    const { props, ownOptions } = declaration;
    const result = transform({ custom: !isGroup(body), type, name, props, opts: ownOptions });
    accept(declaration, isThenable(result) ? await awaitProgram(result, "One of its transforms") : result);
  }
  inheritOptions(declaration);
}
