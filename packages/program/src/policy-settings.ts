import { type Fields, anyMap, conform } from "@keelson/core";
import * as v from "valibot";

/** A pack that is to run. */
export interface PolicyListing {
  /** A built-in pack, a file, a folder or a package. */
  name: string;
  /** The folder from which `name` is resolved. */
  base: string;
  config?: Fields | undefined;
}

/** Excuses one object from a policy. */
export interface Exemption {
  /** The policy, as `pack/policy` or either part. */
  policy: string;
  /** The object, as `Kind/[namespace/]name`. The name may end in `*`. */
  object: string;
  /** Why the object is exempt. Every plan shows it. */
  reason: string;
}

const listed = (text = ""): PolicyListing[] =>
  text.split(",").flatMap((name) => (name.trim() ? [{ name: name.trim(), base: process.cwd() }] : []));

/** KEELSON_POLICIES as it was before the program ran. The program may change the variable or the working directory. */
const AT_START = { text: process.env.KEELSON_POLICIES, listings: listed(process.env.KEELSON_POLICIES) };

export function policiesFromEnvironment(): PolicyListing[] {
  const { KEELSON_POLICIES: text } = process.env;
  return [...AT_START.listings, ...(text === AT_START.text ? [] : listed(text))];
}

type Refuse = (cause: string) => never;

const packName = v.pipe(v.string(), v.nonEmpty());
const LISTINGS = v.array(v.union([packName, v.strictObject({ name: packName, config: v.optional(anyMap()) })]));

const words = v.pipe(v.string(), v.regex(/\S/));
const objectName = v.pipe(v.string(), v.regex(/^[A-Z]\w*\/([^/*]+\/)?[^/*]+\*?$/));
const EXEMPTIONS = v.array(v.strictObject({ policy: words, object: objectName, reason: words }));

export function readListings(value: unknown, base: string, refuse: Refuse): PolicyListing[] {
  return conform(LISTINGS, [value ?? []].flat(), () =>
    refuse("policies must be a list of names, files and packages, each alone or as { name, config }."),
  ).map((item) => (typeof item === "string" ? { name: item, base } : { ...item, base }));
}

export function readExemptions(value: unknown, refuse: Refuse): Exemption[] {
  return conform(EXEMPTIONS, [value ?? []].flat(), (_, [index]) =>
    refuse(
      `exemption ${Number(index) + 1} needs a policy, an object as Kind/[namespace/]name, and a reason, and nothing else.`,
    ),
  );
}
