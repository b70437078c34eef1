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

export const suspensionSchema = v.object({
  user: v.optional(v.string()),
  time: v.string(),
  message: v.optional(v.string()),
});

export const holdSchema = v.object({ ...suspensionSchema.entries, until: v.string(), ids: stringsSchema });

export const repairSchema = v.object({
  time: v.string(),
  ok: v.boolean(),
  revision: v.number(),
  user: v.string(),
  count: v.number(),
  objects: v.array(v.object({ title: v.string(), fields: stringsSchema, managers: stringsSchema })),
});

export const certificateSchema = v.object({
  urn: v.string(),
  kind: v.string(),
  name: v.string(),
  ends: v.string(),
  renews: v.string(),
});
