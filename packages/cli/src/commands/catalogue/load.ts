import { KeelsonError } from "@keelson/core";
import type * as Schema from "@keelson/schema";

/** Loads the schema package for one command, and reports the mistakes that it finds as the user's own. */
export async function withSchema<T>(action: (schema: typeof Schema) => T | Promise<T>): Promise<T> {
  const schema = await import("@keelson/schema");
  try {
    return await action(schema);
  } catch (error) {
    throw error instanceof schema.SchemaError ? new KeelsonError(error.message, { cause: error }) : error;
  }
}

/** The CRDs among the manifests in files, folders, globs and URLs. */
export async function readCrds(locations: string[]): Promise<object[]> {
  const [{ readManifests }, { isCrd }] = await Promise.all([import("@keelson/sources"), import("@keelson/schema")]);
  const crds = (await readManifests(locations)).map(({ object }) => object).filter(isCrd);
  if (crds.length === 0) throw new KeelsonError(`There is no CustomResourceDefinition in ${locations.join(", ")}.`);
  return crds;
}
