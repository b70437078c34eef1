import { types } from "node:util";
import type { Fields } from "@keelson/core";

/** An ES module's exports, which are listed in the order of their names. */
export function emptyNamespace(): Fields {
  const target = Object.create(null, { [Symbol.toStringTag]: { value: "Module" } }) as Fields;
  return new Proxy(target, { ownKeys: () => [...Object.keys(target).sort(), Symbol.toStringTag] });
}

export function bind(scope: object, name: string, get: () => unknown): void {
  Object.defineProperty(scope, name, { get, enumerable: true, configurable: true });
}

/**
 * What an ES module sees of a module that `require` has loaded.
 * @param asNode whether the default export is always the whole module, even one that was compiled from an ES module
 */
export function namespaceOf(exported: unknown, asNode: boolean): Fields {
  if (types.isModuleNamespaceObject(exported)) return exported as Fields;
  const members = Object(exported) as Fields;
  const namespace = emptyNamespace();
  for (const name of Object.keys(members)) bind(namespace, name, () => members[name]);
  if (asNode || !members.__esModule) bind(namespace, "default", () => exported);
  return namespace;
}

/** One export. Node finds only some of a CommonJS module's names, so the others are looked for in the whole module. */
export function member(namespace: Fields, name: string, specifier: string, { required = true } = {}): unknown {
  if (name === "*") return namespace;
  const holder = name in namespace ? namespace : (Object(namespace.default) as Fields);
  if (required && !(name in holder)) throw new SyntaxError(`The module ${specifier} has no export named ${name}.`);
  return holder[name];
}

/** What `require` gives for an ES module. Compiled imports look for its default export only if it has this mark. */
export const markedAsEsModule = (namespace: Fields): Fields =>
  new Proxy(namespace, { get: (_, name) => name === "__esModule" || namespace[name as string] });
