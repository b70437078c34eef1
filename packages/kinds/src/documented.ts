/** A base that lends an interface the doc comments of `T`'s fields, so that they need not be repeated. */
export type Documented<T> = { [K in keyof T]?: unknown };
