import { register } from "node:module";

const KEY = "keelson.pulumi-modules";

/** The source of the module hooks. They run on Node's loader thread, which has only the names of the exports. */
const HOOKS = `
let names;
export const initialize = (data) => void (names = data);
export function resolve(specifier, context, next) {
  let path = specifier.replace(/\\.js$/, "");
  while (path.includes("/") && !Object.hasOwn(names, path)) path = path.slice(0, path.lastIndexOf("/"));
  if (!Object.hasOwn(names, path)) return next(specifier, context);
  const members = names[path].map((name, index) => "const _" + index + " = all." + name + "; export { _" + index + " as " + name + " };");
  const code = "const all = globalThis[Symbol.for('${KEY}')].get(" + JSON.stringify(path) + "); export default all; " + members.join(" ");
  return { url: "data:text/javascript," + encodeURIComponent(code), shortCircuit: true };
}`;

/** Makes the ES modules that Node loads itself import `modules` in place of Pulumi's packages. */
export function redirectEsImports(modules: ReadonlyMap<string, object>): void {
  Object.assign(globalThis, { [Symbol.for(KEY)]: modules });
  const data = Object.fromEntries(
    [...modules].map(([specifier, exports]) => [specifier, Object.keys(exports).filter((name) => name !== "default")]),
  );
  register(`data:text/javascript,${encodeURIComponent(HOOKS)}`, { data });
}
