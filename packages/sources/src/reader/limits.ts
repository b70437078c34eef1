const mebibyte = 1024 * 1024;

/** What one file may hold. Real manifests stay far below each of these. */
export const limits = {
  bytes: 64 * mebibyte,
  depth: 200,
  /** The values, and the characters, that aliases may add to a file. */
  aliasedValues: 1_000_000,
  aliasedCharacters: 64 * mebibyte,
};

export const tooLarge = `it is larger than the limit of ${limits.bytes / mebibyte} MiB. Split it into several files.`;
export const tooDeep = `it is nested deeper than the limit of ${limits.depth} levels, or an alias refers to itself.`;
