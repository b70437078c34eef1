import { once } from "node:events";
import path from "node:path";
import { watch } from "chokidar";

/** What is no input to a program: dependencies, version control, logs, and the files that editors keep beside ours. */
const NOISE = /(^|[\\/])(node_modules|\.(?!env)[^\\/]+|#[^\\/]*|4913)([\\/]|$)|(~|\.(log|out|tmp|sw[a-p]))$/;

/** Tells of each file that changes in a program's folder. Resolves, once it is watching, to the function that stops it. */
export async function watchProgramFolder(file: string, onChange: (name: string) => void): Promise<() => Promise<void>> {
  const folder = path.dirname(path.resolve(file));
  const watcher = watch(folder, { ignoreInitial: true, ignored: (place) => NOISE.test(path.relative(folder, place)) });
  watcher.on("all", (_event, place) => onChange(path.relative(folder, place)));
  await once(watcher, "ready");
  return () => watcher.close();
}
