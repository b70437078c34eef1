import { type Fields, isRecord } from "@keelson/data";

const PULUMI_REMEDY = 'Import it from "keelson" instead, or pass its value as config.';

/** What an Output of Pulumi's turns into, in place of failing, when it is put in a string. */
const PULUMI_OUTPUT_TEXT = /Calling \[to(String|JSON)\] on an \[Output<T>\] is not supported\.\s/;

/** What is wrong with a value that belongs to the real Pulumi, whose engine isn't there to give it a meaning. */
export function pulumiProblem(value: unknown): string | undefined {
  if (typeof value === "string") {
    const isText = value.length > 60 && PULUMI_OUTPUT_TEXT.test(value);
    return isText ? `holds an Output of @pulumi/pulumi that was turned into text. ${PULUMI_REMEDY}` : undefined;
  }
  const marks = (value ?? {}) as Fields;
  if (marks.__pulumiOutput === true)
    return `is an Output of @pulumi/pulumi, which has no value under Keelson. ${PULUMI_REMEDY} For a random value, use GeneratedSecret.`;
  if (marks.__pulumiResource === true) return `is a resource of @pulumi/pulumi. ${PULUMI_REMEDY}`;
  return marks.__pulumiAsset || marks.__pulumiArchive ? `is an asset of @pulumi/pulumi. ${PULUMI_REMEDY}` : undefined;
}

function inheritedMembers(value: object): PropertyDescriptor[] {
  const members: PropertyDescriptor[] = [];
  for (let level = Object.getPrototypeOf(value); Object.getPrototypeOf(level); level = Object.getPrototypeOf(level)) {
    const { constructor: _, ...own } = Object.getOwnPropertyDescriptors(level);
    members.push(...Object.values(own));
  }
  return members;
}

/**
 * True for a record, and for an instance of a class whose fields are all that it holds, such as a model of another
 * library. With a getter, or with methods and no field, its state is elsewhere, and a copy of its fields would lack it.
 */
export function holdsFields(value: object): value is Fields {
  if (isRecord(value)) return true;
  const meaningful = [Symbol.for("keelson.resource"), "assetKind", "toJSON", Symbol.iterator].some(
    (key) => key in value,
  );
  if (meaningful || Object.prototype.toString.call(value) !== "[object Object]" || pulumiProblem(value)) return false;
  const members = inheritedMembers(value);
  return Object.keys(value).length > 0 ? !members.some(({ get }) => get) : members.length === 0;
}

/** Whether an instance says itself how it is written, as a URL does. A lazy value's `toJSON` can only give a placeholder. */
export function hasJsonForm(value: object): value is { toJSON(): unknown } {
  const { toJSON, apply, then } = value as Fields;
  return typeof toJSON === "function" && typeof apply !== "function" && typeof then !== "function";
}

/** The error text for an instance that neither holds plain fields nor has a JSON form. */
export function instanceProblem(value: object): string {
  const name = (value.constructor as { name?: string } | undefined)?.name || "a class";
  return (
    pulumiProblem(value) ?? `is an instance of ${name}, which a manifest can't hold. Pass a string or a plain object.`
  );
}
