import { type SecretPath, anyMap } from "@keelson/core";
import * as v from "valibot";

// The parts that several stored formats share. A schema only checks a document: fields that it doesn't list are kept.

export const fieldsSchema = anyMap();

const secretPathsSchema = v.custom<readonly SecretPath[]>(Array.isArray);

export const propertiesSchema = v.object({ value: fieldsSchema, secrets: secretPathsSchema });

export const identitySchema = v.object({
  cluster: v.string(),
  apiVersion: v.string(),
  kind: v.string(),
  namespace: v.optional(v.string()),
  name: v.string(),
});

export const stringsSchema = v.array(v.string());
