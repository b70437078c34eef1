import { Decrypter, Encrypter, armor, generateX25519Identity, identityToRecipient } from "age-encryption";

// The library's errors may quote a key, so none of them is passed on.

export type Decrypted = { text: string } | { failure: "no-key" | "damaged" };

export const generateIdentity = generateX25519Identity;

/** The public half of a private key, or undefined if the text is not a private key. */
export function toRecipient(identity: string): Promise<string | undefined> {
  return identityToRecipient(identity).catch(() => undefined);
}

export function isRecipient(text: string): boolean {
  try {
    new Encrypter().addRecipient(text);
    return true;
  } catch {
    return false;
  }
}

/** Encrypts a text as `age --armor` does. */
export async function encrypt(text: string, recipients: readonly string[]): Promise<string> {
  const encrypter = new Encrypter();
  for (const recipient of recipients) encrypter.addRecipient(recipient);
  return armor.encode(await encrypter.encrypt(text));
}

export async function decrypt(armored: readonly string[], identities: readonly string[]): Promise<Decrypted[]> {
  const decrypter = new Decrypter();
  for (const identity of identities) if (await toRecipient(identity)) decrypter.addIdentity(identity);
  const decryptOne = async (text: string): Promise<Decrypted> => {
    try {
      // Editors change line breaks and indentation.
      const lines = text.trim().replace(/^[ \t]+|[ \t]+$/gm, "");
      return { text: await decrypter.decrypt(armor.decode(lines), "text") };
    } catch (error) {
      return { failure: /no identity matched/.test(String(error)) ? "no-key" : "damaged" };
    }
  };
  return Promise.all(armored.map(decryptOne));
}
