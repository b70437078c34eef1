const POWERS = { n: -3, u: -2, m: -1, "": 0, k: 1, K: 1, M: 2, G: 3, T: 4, P: 5, E: 6 };

/** Parses a quantity such as `500m` or `1Gi`. Returns undefined for any other value. */
export function parseQuantity(value: unknown): number | undefined {
  const [, digits, prefix = "", binary] = /^([\d.]+(?:[eE][+-]?\d+)?)([numkKMGTPE]?)(i?)$/.exec(String(value)) ?? [];
  if (digits === undefined) return undefined;
  const amount = Number(digits) * (binary ? 1024 : 1000) ** POWERS[prefix as keyof typeof POWERS];
  // Rounded, so that 0.3 and 300m are one number.
  return Number(amount.toPrecision(15));
}
