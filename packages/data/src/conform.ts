import * as v from "valibot";
import { type Fields, type Path, isRecord } from "./plain-data";

/**
 * Parses a value by a schema, and hands the first issue to `refuse`. Give each part of the schema a message, or ignore
 * the message: valibot's own quote the value, which may be a secret.
 */
export function conform<Schema extends v.GenericSchema>(
  schema: Schema,
  value: unknown,
  refuse: (message: string, path: Path) => never,
): v.InferOutput<Schema> {
  const result = v.safeParse(schema, value, { abortEarly: true });
  if (result.success) return result.output;
  const [{ message, path = [] }] = result.issues;
  return refuse(
    message,
    path.map(({ key }) => key as Path[number]),
  );
}

/** The schema of a map with any keys. `v.record` would accept a list, and drop keys such as `constructor`. */
export const anyMap = <T = Fields>(message?: string): v.GenericSchema<unknown, T> => v.custom<T>(isRecord, message);
