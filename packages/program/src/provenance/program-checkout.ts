import path from "node:path";
import type { LoadedProgram } from "../loaded-program";
import { findCiRun } from "./ci";
import { type Checkout, readCheckout } from "./git";

/** The folder of a program's file. A program that is a function has the working directory. */
export const programFolder = ({ file }: LoadedProgram): string =>
  file ? path.dirname(path.resolve(file)) : process.cwd();

async function read(loaded: LoadedProgram): Promise<Checkout> {
  const checkout = await readCheckout(programFolder(loaded));
  return {
    ...checkout,
    branch: checkout.branch ?? (checkout.commit && findCiRun().branch),
    directory: loaded.file ? checkout.directory : undefined,
  };
}

const checkouts = new WeakMap<LoadedProgram, Promise<Checkout>>();

/** The checkout that a program is in, as it was when a run first asked. A function may be run from any of its folders. */
export function programCheckout(loaded: LoadedProgram): Promise<Checkout> {
  if (!checkouts.has(loaded)) checkouts.set(loaded, read(loaded));
  return checkouts.get(loaded)!;
}
