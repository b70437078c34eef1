import { DISTINCTIVE, secretEncodings, secretTexts } from "./spellings";

/** What separates the tokens of a sentence. */
const TOKEN = /[^\s"'`,;()[\]{}<>]+/g;

/** `backup`, `DB`, `v1beta1`, `8080` or `imagePullPolicy`. */
const WORD = /^([A-Za-z][a-z]{0,11}([A-Z][a-z]{2,11})*|[A-Z]{1,12}|\w{0,5}|v\d(alpha|beta)\d)$/;

/**
 * The tokens of a text that code may have computed from these secrets: each that shares a piece with one, and each
 * that is not made of ordinary words and small numbers, such as a hash, base64 or an escaped password.
 */
export function computedTokens(text: string, secrets: unknown): string[] {
  return (text.match(TOKEN) ?? []).filter(
    (token) =>
      sharesPiece(token, secrets) ||
      (token.length >= DISTINCTIVE && !token.split(/[-_./:=@!?]/).every((part) => WORD.test(part))),
  );
}

/** Whether six characters in a row of a text, or all of a shorter one with a digit, are also part of a secret. */
export function sharesPiece(text: string, secrets: unknown): boolean {
  const least = text.length >= 4 && /\d/.test(text) ? Math.min(text.length, DISTINCTIVE) : DISTINCTIVE;
  // The scheme of `postgres://…` is no secret, and is often in a name.
  const known = secretTexts(secrets).flatMap((one) => secretEncodings(one.replace(/^\w+:\/\//, "")));
  const [whole, lower] = [known.join("\n").toLowerCase(), text.toLowerCase()];
  for (let start = 0; start + least <= lower.length; start++)
    if (whole.includes(lower.slice(start, start + least))) return true;
  return false;
}
