import { ObjectResource, getDeclaration, isRecord, type CustomResourceOptions, type Input } from "@keelson/core";
import { Arguments } from "./arguments";

/** How an absent object is deleted. The fields may also be given as options. */
interface Deletion {
  /** What happens to the object's dependents. */
  propagationPolicy?: "Foreground" | "Background" | "Orphan" | undefined;
  /** @default the object's own */
  gracePeriodSeconds?: number | undefined;
}

/** The arguments of `Kind.absent`. */
export interface AbsentObjectArgs extends Deletion {
  /** The object's name. @default the logical name */
  name?: Input<string | undefined>;
  /** @default the provider's, else the stack's */
  namespace?: Input<string | undefined>;
}

/** The arguments of Absent. */
export interface AbsentArgs extends Deletion {
  apiVersion: string;
  kind: string;
  metadata?: Input<Pick<AbsentObjectArgs, "name" | "namespace">>;
}

/** Declares that an object must not exist. It is deleted whoever made it, unless it belongs to another stack. */
export class Absent extends ObjectResource {
  constructor(name: string, args: AbsentArgs, opts?: CustomResourceOptions) {
    const checked = new Arguments(`Absent ${name}`, args);
    const typed = checked.allow("apiVersion", "kind", "metadata", "propagationPolicy", "gracePeriodSeconds").typed();
    const { metadata = {}, propagationPolicy, gracePeriodSeconds } = args;
    // A selector or a misspelt namespace must not be dropped without a word: the wrong object would go.
    if (isRecord(metadata)) new Arguments(`Absent ${name}, metadata`, metadata).allow("name", "namespace");
    const options = {
      ...opts,
      ...(propagationPolicy !== undefined && { propagationPolicy }),
      ...(gracePeriodSeconds !== undefined && { gracePeriodSeconds }),
    };
    super(name, { metadata }, options, { body: { role: "absent", ...typed } });
  }

  /** Like `instanceof`, but also true for an absence from another installed copy of Keelson. */
  static override isInstance(value: unknown): value is Absent {
    return getDeclaration(value)?.body.role === "absent";
  }
}

/** @internal What the `absent` method of every class does. */
export function absentObject(
  { apiVersion, kind }: { apiVersion: string; kind: string },
  logicalName: string,
  args: AbsentObjectArgs | undefined,
  opts: CustomResourceOptions | undefined,
): Absent {
  // A misspelt namespace would delete an object of the same name elsewhere.
  new Arguments(`${kind}.absent ${logicalName}`, args).allow(
    "name",
    "namespace",
    "propagationPolicy",
    "gracePeriodSeconds",
  );
  const { name, namespace, ...deletion } = args ?? {};
  const metadata = { ...(name !== undefined && { name }), ...(namespace !== undefined && { namespace }) };
  return new Absent(logicalName, { apiVersion, kind, metadata, ...deletion }, opts);
}
