import {
  type Fields,
  UNKNOWN,
  currentGraph,
  getOrganization,
  getProject,
  getRootDirectory,
  getStack,
  getField,
  isRecord,
  unsupported,
} from "@keelson/core";
import { explainingMissing } from "./missing";
import { Component, CustomResource, GeneratedProvider, ProjectStackReference, otherProvider } from "./resources";

/** What `@pulumi/pulumi` has in common with Keelson. */
const SHARED = [
  ...["all", "asset", "automation", "concat", "Config", "containsUnknowns", "createUrn", "deferredOutput", "dynamic"],
  ...["ErrorHook", "getOrganization", "getProject", "getRootDirectory", "getStack", "InputPropertiesError"],
  ...["InputPropertyError", "interpolate", "isSecret", "isUnknown", "iterable", "jsonParse", "jsonStringify", "log"],
  ...["mergeOptions", "Output", "output", "recover", "Resource", "ResourceError", "ResourceHook", "resourceName"],
  ...["resourceType", "rootStackResource", "RunError", "secret", "Stash", "unsecret"],
];

function invoke(token: string): never {
  throw otherProvider(`The function ${token}`, token.replace(/:.*/s, ""));
}

function pulumiSdk(sdk: Fields): Fields {
  const calls = ["invoke", "invokeOutput", "invokeSingle", "invokeSingleOutput", "call", "callSingle"].map((name) => [
    name,
    invoke,
  ]);
  const serialize = (): never => {
    throw unsupported("Serializing a function", "Build an image instead.");
  };
  return {
    ...Object.fromEntries(SHARED.map((name) => [name, sdk[name]])),
    ComponentResource: Component,
    CustomResource,
    ProviderResource: GeneratedProvider,
    StackReference: ProjectStackReference,
    unknown: UNKNOWN,
    merge: (...parts: unknown[]) => parts.flat().filter((part) => part !== undefined),
    requirePulumiVersion: async () =>
      currentGraph().warnOnce("requirePulumiVersion has no effect: Keelson is running this program."),
    runtime: {
      ...(sdk.runtime as Fields),
      ...Object.fromEntries(calls),
      ...{ getOrganization, getProject, getRootDirectory, getStack },
      serializeFunction: serialize,
      registerInvokeTransform: () =>
        currentGraph().warnOnce("registerInvokeTransform has no effect: there are no invokes."),
    },
    utils: {
      isInstance: (value: unknown, mark: string) => getField(value, mark) === true,
      values: (record: object) => Object.values(record),
    },
  };
}

/** A package's exports, and those of each of its folders, by the name that imports them. */
function* withSubpaths(specifier: string, exports: Fields, depth = 0): Generator<[string, object]> {
  yield [specifier, explainingMissing(exports, specifier.slice("@pulumi/".length).replaceAll("/", "."))];
  for (const [name, member] of Object.entries(exports))
    if (depth < 4 && /^[a-z]/.test(name) && isRecord(member))
      yield* withSubpaths(`${specifier}/${name}`, member, depth + 1);
}

/** The modules that are aliased to Pulumi's packages. An unlisted path resolves to the nearest listed one. */
export function pulumiModules(sdk: object): Map<string, object> {
  const { random, tls, ...rest } = sdk as Fields;
  const isOwn = ([name, member]: [string, unknown]): boolean =>
    name === "Provider" || (isRecord(member) && !SHARED.includes(name) && name !== "runtime");
  return new Map([
    ...withSubpaths("@pulumi/pulumi", pulumiSdk(sdk as Fields)),
    ...withSubpaths("@pulumi/kubernetes", Object.fromEntries(Object.entries(rest).filter(isOwn))),
    ...withSubpaths("@pulumi/random", random as Fields),
    ...withSubpaths("@pulumi/tls", tls as Fields),
  ]);
}
