import { STAND_IN } from "./stand-ins";

/** How a setting is read. */
export interface ConfigOptions {
  /**
   * Lets `get` and `require` give a value that is stored encrypted. What the program computes from that plain value
   * is not masked. @default false
   */
  unsecret?: boolean;
}

/** Limits on a string setting. */
export interface StringConfigOptions<K extends string = string> extends ConfigOptions {
  allowedValues?: K[];
  minLength?: number;
  maxLength?: number;
  pattern?: string | RegExp;
}

/** Limits on a number setting. */
export interface NumberConfigOptions extends ConfigOptions {
  min?: number;
  max?: number;
}

/** How a setting of one type is read. */
export interface Reader<T> {
  /** Turns a raw setting into a `T`, or calls `expected` with what it should have been. */
  parse(raw: unknown, expected: (what: string) => never): T;
  standIn: T;
}

export const text = <K extends string>({
  allowedValues,
  minLength,
  maxLength,
  pattern,
}: StringConfigOptions<K> = {}): Reader<K> => ({
  standIn: allowedValues?.[0] ?? (STAND_IN as K),
  parse(raw, expected) {
    const value = (typeof raw === "object" ? JSON.stringify(raw) : String(raw)) as K;
    if (allowedValues && !allowedValues.includes(value)) expected(`one of ${allowedValues.join(", ")}`);
    if (minLength !== undefined && value.length < minLength) expected(`at least ${minLength} characters long`);
    if (maxLength !== undefined && value.length > maxLength) expected(`at most ${maxLength} characters long`);
    if (pattern !== undefined && value.search(pattern) < 0) expected(`a match for ${String(pattern)}`);
    return value;
  },
});

export const number = ({ min, max }: NumberConfigOptions = {}): Reader<number> => ({
  standIn: min ?? 1,
  parse(raw, expected) {
    const value = typeof raw === "number" || (typeof raw === "string" && raw.trim()) ? Number(raw) : NaN;
    if (!Number.isFinite(value)) expected("a number");
    if (min !== undefined && value < min) expected(`at least ${min}`);
    if (max !== undefined && value > max) expected(`at most ${max}`);
    return value;
  },
});

export const boolean: Reader<boolean> = {
  standIn: false,
  parse(raw, expected) {
    const word = String(raw).toLowerCase();
    return word === "true" || (word === "false" ? false : expected("true or false"));
  },
};

export const object = <T>(): Reader<T> => ({
  standIn: {} as T,
  parse(raw, expected) {
    try {
      return (typeof raw === "string" ? JSON.parse(raw) : raw) as T;
    } catch {
      return expected("JSON");
    }
  },
});
