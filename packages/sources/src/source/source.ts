/* eslint-disable @typescript-eslint/no-explicit-any -- Pulumi's signatures */
import {
  ComponentResource,
  KeelsonError,
  afterExpansion,
  currentGraph,
  fieldOutput,
  getDeclaration,
  getField,
  type ComponentResourceOptions,
  type CustomResourceOptions,
  type ObjectResource,
  type Output,
} from "@keelson/core";
import { Loading, type Member } from "./loading";
import type { ResourceOf } from "./resource-of";

/** Changes a raw object, or the options of its resource, in place. Turning it into an empty `List` drops it. */
export type Transformation = (object: any, opts: CustomResourceOptions) => void;

type FieldOf<R, F> = F extends keyof R ? R[F] : Output<any>;

/**
 * A source's logical name. Pulumi's older classes put the prefix into it, so that the prefix alone tells two sources
 * apart.
 */
function logicalName(type: string, name: string, args: object | undefined, parent: unknown): string {
  const prefix = getField(args, "resourcePrefix");
  if (typeof prefix !== "string" || !/^kubernetes:(helm\.sh\/v3:Chart|yaml:ConfigFile|kustomize:Directory)$/.test(type))
    return name;
  const { defaults, declarations } = currentGraph();
  const isTaken = (): boolean =>
    declarations.some(
      (other) =>
        other.type === type &&
        other.name === name &&
        other.parent?.qualifiedType === getDeclaration(parent)?.qualifiedType,
    );
  return defaults?.prefixedNames || isTaken() ? `${prefix}-${name}` : name;
}

/** A group of objects that come from files, a chart or a kustomization. They are read when the stack is planned. */
export abstract class Source extends ComponentResource {
  /** @internal */
  declare members: readonly Member[];

  /** @internal */
  constructor(
    type: string,
    name: string,
    args: object | undefined,
    opts: ComponentResourceOptions | undefined,
    load: (loading: Loading) => Promise<void>,
  ) {
    super(type, logicalName(type, name, args, opts?.parent), { ...args }, opts, {
      body: {
        role: "deferred",
        expand: (expansion) => {
          const loading = new Loading(this, expansion, name);
          this.members = loading.members;
          return load(loading);
        },
      },
    });
    Object.defineProperty(this, "members", { value: [], writable: true });
  }

  /** All of the objects, for `dependsOn`. Depending on the source itself also covers its hooks and waits. */
  get ready(): Output<ObjectResource[]> {
    return afterExpansion(this, () => this.members.map(({ resource }) => resource));
  }

  /** One of the objects, typed by its kind: `getResource("apps/v1/Deployment", "web")`. */
  getResource<K extends string>(groupVersionKind: K, name: string): Output<ResourceOf<K>>;
  getResource<K extends string>(groupVersionKind: K, namespace: string, name: string): Output<ResourceOf<K>>;
  getResource(groupVersionKind: string, ...id: string[]): unknown {
    return lookUp(this, groupVersionKind, id);
  }

  /** One top-level field of one of the objects: `getResourceProperty("v1/Service", "web", "spec")`. */
  getResourceProperty<K extends string, F extends string>(
    groupVersionKind: K,
    name: string,
    property: F,
  ): FieldOf<ResourceOf<K>, F>;
  getResourceProperty<K extends string, F extends string>(
    groupVersionKind: K,
    namespace: string,
    name: string,
    property: F,
  ): FieldOf<ResourceOf<K>, F>;
  getResourceProperty(groupVersionKind: string, ...rest: string[]): unknown {
    return lookUp(this, groupVersionKind, rest.slice(0, -1), (found) => fieldOutput(found, rest.at(-1) ?? ""));
  }

  /** Like `getResource`, with a type of your choice. */
  getCustomResource<T = ResourceOf<string>>(groupVersionKind: string, name: string): Output<T>;
  getCustomResource<T = ResourceOf<string>>(groupVersionKind: string, namespace: string, name: string): Output<T>;
  getCustomResource(groupVersionKind: string, ...id: string[]): unknown {
    return lookUp(this, groupVersionKind, id);
  }
}

/** A source whose `resources` is a record, as in Pulumi's older classes. */
export abstract class KeyedSource extends Source {
  /** The objects, under keys like `apps/v1/Deployment::shop/web`. */
  get resources(): Output<Record<string, ObjectResource>> {
    return afterExpansion(this, () => Object.fromEntries(this.members.map(({ key, resource }) => [key, resource])));
  }
}

/** A source whose `resources` is a list, as in Pulumi's newer classes. */
export abstract class ListedSource extends Source {
  /** The objects, in the order of their files. */
  get resources(): Output<any[]> {
    return this.ready;
  }
}

/** The object, or why there is none. */
function find(
  members: readonly Member[],
  groupVersionKind: string,
  parts: (string | undefined)[],
): ObjectResource | string {
  const id = parts.filter(Boolean).join("/");
  const ofKind = members.filter(
    ({ apiVersion, kind }) => `${apiVersion}/${kind}` === groupVersionKind.replace(/^core\//, ""),
  );
  const exact = ofKind.find(({ key }) => key.endsWith(`::${id}`));
  const matches = exact
    ? [exact]
    : ofKind.filter(({ namespace, name }) => id === name || id === `${namespace}/${name}`);
  const [match, ...others] = matches;
  if (match && others.length === 0) return match.resource;
  const keys = (match ? matches : ofKind.length > 0 ? ofKind : members).map(({ key }) => key);
  const known = keys.slice(0, 10).join(", ") + (keys.length > 10 ? ", …" : "");
  return match
    ? `getResource: several objects are ${groupVersionKind} ${id}. Give the namespace of one of ${known}.`
    : `getResource: the source has no ${groupVersionKind} ${id}. It has ${known || "no objects"}.`;
}

function lookUp(
  source: Source,
  groupVersionKind: string,
  id: string[],
  read: (found: ObjectResource) => unknown = (found) => found,
): unknown {
  const graph = currentGraph();
  return afterExpansion(source, () => {
    const found = find(source.members, groupVersionKind, id);
    if (typeof found !== "string") return read(found);
    if (!graph.defaults?.missingIsUndefined) throw new KeelsonError(found);
    graph.warnOnce(found);
    return undefined;
  });
}
