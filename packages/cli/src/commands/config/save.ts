import { type FileHandle, open, readFile, realpath, rename, rm, stat } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { KeelsonError, errorMessage, formatLocation } from "@keelson/core";
import { asSopsFile, decode } from "@keelson/sources";
import { type Edit, editSettings } from "./edit";

const ATTEMPTS = 100;

/** The new text is written beside the file, as Git does. So two commands take turns, and a crash leaves the old text whole. */
async function openLock(lock: string): Promise<FileHandle> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await open(lock, "wx");
    } catch (error) {
      const isHeld = (error as NodeJS.ErrnoException).code === "EEXIST";
      if (isHeld && attempt < ATTEMPTS) await sleep(50);
      else
        throw isHeld ? new Error(`${lock} is in the way. If no other command is changing the file, remove it.`) : error;
    }
  }
}

function refuseSops(content: Buffer, name: string): void {
  if (asSopsFile(content, name))
    throw new KeelsonError(`${name} is encrypted by SOPS. Change it with \`sops edit ${name}\`.`);
}

const readIfThere = (file: string): Promise<Buffer> =>
  readFile(file).catch((error: NodeJS.ErrnoException) =>
    error.code === "ENOENT" ? Buffer.alloc(0) : Promise.reject(error),
  );

/** Throws for a file that these commands don't change. */
export async function checkEditable(file: string): Promise<void> {
  refuseSops(await readIfThere(file), formatLocation({ file }));
}

/** Changes a settings file, which is created if need be. `choose` gets the file's text once no other command is changing it. */
export async function saveEdits(file: string, choose: (text: string) => Edit[] | Promise<Edit[]>): Promise<void> {
  const name = formatLocation({ file });
  const real = await realpath(file).catch(() => file);
  const lock = `${real}.lock`;
  try {
    const handle = await openLock(lock);
    try {
      const content = await readIfThere(real);
      refuseSops(content, name);
      const text = decode(content, name);
      const edited = editSettings(text, name, await choose(text));
      const mark = content.toString("utf8", 0, 3) === "\ufeff" ? "\ufeff" : "";
      await handle.writeFile(mark + (content.includes("\r") ? edited.replaceAll("\n", "\r\n") : edited));
      if (content.length > 0) await handle.chmod((await stat(real)).mode);
      await handle.close();
      await rename(lock, real);
    } catch (error) {
      await handle.close();
      await rm(lock, { force: true });
      throw error;
    }
  } catch (error) {
    throw KeelsonError.isInstance(error) ? error : new KeelsonError(`${name} can't be changed: ${errorMessage(error)}`);
  }
}
