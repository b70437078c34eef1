import { getField, isRecord } from "@keelson/core";
import parse from "parse-duration";
import { parseQuantity } from "../../../manifests/quantities";

/** Quantities and durations as Go prints them. `1.1` is neither, so the versions `1.10` and `1.1` stay apart. */
const CANONICAL_QUANTITY = /^(0|[1-9]\d*)([numkMGTPE]|[KMGTPE]i|e-?\d+)?$/;
const DURATION = /^(\d+(\.\d+)?(ms|s|m|h))+$/;

const isEmpty = (value: unknown): boolean => !value || (typeof value === "object" && Object.keys(value).length === 0);

/** Whether a controller that read the declared value into its own types, and wrote it back, may have left the live one. */
export function isRespelling(live: unknown, declared: unknown): boolean {
  if (live === declared) return true;
  if (live == null || declared == null) return isEmpty(live) && isEmpty(declared);
  if (Array.isArray(declared))
    return (
      Array.isArray(live) &&
      live.length === declared.length &&
      declared.every((item, index) => isRespelling(live[index], item))
    );
  if (isRecord(declared))
    return (
      isRecord(live) &&
      Object.keys({ ...live, ...declared }).every((key) => isRespelling(getField(live, key), getField(declared, key)))
    );
  if (typeof declared === "symbol" || typeof live === "object") return false;
  const [written, wanted] = [String(live), String(declared)];
  if (DURATION.test(written) && DURATION.test(wanted) && parse(written) === parse(wanted)) return true;
  return CANONICAL_QUANTITY.test(written) && !/^0\d/.test(wanted) && parseQuantity(written) === parseQuantity(wanted);
}
