/** A mistake in what the user asked for or supplied. Its message is complete, and needs no stack trace. */
export class SchemaError extends Error {
  override readonly name = "SchemaError";
}
