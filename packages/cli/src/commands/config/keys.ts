import { appendFileSync, existsSync, mkdirSync, readFileSync } from "node:fs";
import path from "node:path";
import { KeelsonError, type Path, errorMessage, formatPath, getPath, someLeaf, plural } from "@keelson/core";
import {
  Encrypted,
  decryptNow,
  defaultKeyFile,
  findKeys,
  listSettingsFiles,
  isAgeText,
  loadCipher,
  parseSettings,
} from "@keelson/program";
import { decode, mapEncrypted } from "@keelson/sources";
import type { Context } from "../../context";
import type { Edit } from "./edit";
import { checkEditable, saveEdits } from "./save";
import { type ConfigFlags, type Target, findTarget, recipientsFor, recipientsSection } from "./target";

/** The public halves of the user's keys. */
async function ownRecipients(): Promise<string[]> {
  const { toRecipient } = await loadCipher();
  const { identities, searched } = findKeys();
  const recipients = (await Promise.all(identities.map(toRecipient))).filter((one) => one !== undefined);
  if (recipients.length > 0 || identities.length === 0) return recipients;
  throw new KeelsonError(
    `This user's age key is damaged. Restore it, or remove it:${searched.map((place) => `\n  ${place}`).join("")}`,
  );
}

/** Stores a new key where sops and Keelson look for it, in the layout of `age-keygen`. */
async function createKey({ terminal }: Context): Promise<string> {
  const { generateIdentity, toRecipient } = await loadCipher();
  const file = process.env.SOPS_AGE_KEY_FILE || defaultKeyFile();
  if (file.includes("AGE-SECRET-KEY-"))
    throw new KeelsonError("SOPS_AGE_KEY_FILE holds a key, which belongs in SOPS_AGE_KEY.");
  // The file may hold a key that is under a passphrase, or that belongs to a plugin.
  if (existsSync(file) && /^\s*[^#\s]/m.test(readFileSync(file, "latin1")))
    throw new KeelsonError(
      `${file} holds no key that Keelson can use, and is left as it is. Name another file in SOPS_AGE_KEY_FILE.`,
    );
  const identity = await generateIdentity();
  const recipient = (await toRecipient(identity))!;
  try {
    mkdirSync(path.dirname(file), { recursive: true, mode: 0o700 });
    appendFileSync(file, `# created: ${new Date().toISOString()}\n# public key: ${recipient}\n${identity}\n`, {
      mode: 0o600,
    });
  } catch (error) {
    throw new KeelsonError(
      `The new key can't be stored: ${errorMessage(error)}. Name another file in SOPS_AGE_KEY_FILE.`,
    );
  }
  terminal.out(terminal.clean(`Made a key in ${file}. Back it up: what is encrypted to it alone is lost with it.`));
  return recipient;
}

export async function keygen(context: Context, flags: ConfigFlags): Promise<void> {
  const { terminal } = context;
  const target = findTarget(context, flags);
  await checkEditable(target.file);
  const found = await ownRecipients();
  const own = found.length > 0 ? found : [await createKey(context)];
  const { name, recipients = [] } = recipientsSection(target) ?? {};
  const listed = own.find((one) => recipients.includes(one));
  if (listed) return terminal.out(terminal.clean(`${listed} is among the recipients of ${name} already.`));

  await saveEdits(target.file, (text) => {
    // The section's own list replaces the inherited one, so it starts with the inherited recipients.
    const current = getPath(parseSettings(text, target.name).typed, [...target.path, "recipients"]) ?? recipients;
    return [{ path: [...target.path, "recipients"], value: [...([current].flat() as string[]), own[0]!] }];
  });
  terminal.out(terminal.clean(`Added ${own[0]} to the recipients of ${target.name}.`));
  if (someLeaf(target.own?.config, (leaf) => leaf instanceof Encrypted))
    terminal.out(
      `To open the secrets that are there already, have someone who can run \`keelson config rekey${target.flags}\`.`,
    );
}

/** Lists the target and, for `keelson.yaml`, every section that uses its recipients. */
function listTargets(context: Context, flags: ConfigFlags): Target[] {
  const target = findTarget(context, flags);
  if (!target.isShared) return [target];
  const others = new Set(listSettingsFiles(undefined, context.script?.file).flatMap((one) => one.others));
  const patterns = target.path.length === 0 ? Object.keys(readSpelled(target.file)?.stacks ?? {}) : [];
  const heirs = [
    ...patterns.map((stack) => findTarget(context, { stack, shared: true })),
    ...[...others].map((stack) => findTarget(context, { stack })),
  ];
  const source = recipientsSection(target)?.name;
  return [
    target,
    ...heirs.filter((heir) => !heir.own?.isSops && source === target.name && recipientsSection(heir)?.name === source),
  ];
}

const readSpelled = (file: string): { stacks?: object } | undefined =>
  existsSync(file) ? (parseSettings(decode(readFileSync(file), file), file).spelled as object) : undefined;

function listSecrets(settings: unknown, { path: start }: Target): { path: Path; text: string }[] {
  const found: { path: Path; text: string }[] = [];
  mapEncrypted(
    getPath(settings, [...start, "config"]),
    undefined,
    (text, path) => isAgeText(text) && found.push({ path, text }),
  );
  return found;
}

async function encryptAnew(settings: unknown, target: Target): Promise<Edit[]> {
  const [{ encrypt }, recipients] = await Promise.all([loadCipher(), recipientsFor(target)]);
  const secrets = listSecrets(settings, target);
  const reveal = decryptNow(
    secrets.map(({ text }) => text),
    settings,
  );
  const plain = secrets.map(({ path, text }) => reveal(text, `${formatPath(path)} in ${target.name}`));
  return Promise.all(
    secrets.map(async ({ path }, index) => ({
      path: [...target.path, "config", ...path],
      value: await encrypt(plain[index]!, recipients),
    })),
  );
}

export async function rekey(context: Context, flags: ConfigFlags): Promise<void> {
  const { terminal } = context;
  const [first, ...heirs] = listTargets(context, flags) as [Target, ...Target[]];
  if (first.own?.isSops) throw new KeelsonError(`${first.name} is encrypted by SOPS. Run \`sops updatekeys\` on it.`);
  const targets = [first, ...heirs].filter((target) => listSecrets(readSpelled(target.file), target).length > 0);
  if (targets.length === 0)
    throw new KeelsonError(`${first.name} has no secrets. Choose a stack with --stack, or keelson.yaml with --shared.`);
  // No file is changed unless all of them can be.
  for (const target of targets) await encryptAnew(readSpelled(target.file), target);

  const own = await ownRecipients();
  for (const target of targets) {
    let count = 0;
    await saveEdits(target.file, async (text) => {
      const edits = await encryptAnew(parseSettings(text, target.name).spelled, target);
      count = edits.length;
      return edits;
    });
    const recipients = await recipientsFor(target);
    const locked = own.some((one) => recipients.includes(one)) ? "" : " You are not among them.";
    terminal.out(
      terminal.clean(
        `Encrypted ${plural(count, "secret")} of ${target.name} to ${plural(recipients.length, "recipient")}.${locked}`,
      ),
    );
  }
  if (first.isShared) terminal.out("Settings files in subfolders are left as they are. Run this there too.");
  terminal.out("Whoever was removed can still read the old values in Git's history, so change those too.");
}
