/** What a phase, a reason or a condition's type says of an object. */
export type Meaning = "good" | "idle" | "busy" | "unwell" | "error";

const set = (words: string): ReadonlySet<string> => new Set(words.split(/\s+/));

const ERROR = set(`fail failed failure failures failing error errors errored err invalid rejected denied aborted fatal
  crash crashed timeout timedout cancelled canceled stalled broken orphan orphaned exceeded forbidden conflicted faulted`);
const UNWELL = set(`degraded unhealthy unavailable unready unreachable unknown missing red offline down lost expired
  inconclusive outofsync unsynced disconnected unstable unschedulable unsatisfiable stuck blocked`);
const BUSY = set(`reconciling updating creating upgrading pending waiting provisioning initializing installing deploying
  starting restarting deleting terminating issuing progressing inprogress rollingout rollingupdate scalingup scalingdown`);
const IDLE = set("paused suspended hibernated hibernating disabled");
/** The last word of a condition that is `True` when all is well. */
const ACHIEVED = set(`ready available healthy synced synchronized reconciled succeeded successful success complete
  completed established accepted programmed valid applied deployed installed admitted configured provisioned
  initialized resolved bound registered promoted uptodate`);
/** Good as a phase. As conditions these are often `False` in a healthy object. */
const STEADY = set(`running active ok green online exists enabled created done finished connected serving watching
  listening streaming replicating monitoring mirroring working existing`);
const STARTED = set("new init queued submitted requested wait retry");
const NEGATION = set("no not non partially without");
const PAIRS = /\b(in progress|out of sync|up to date|timed out|rolling (out|update)|scaling (up|down))\b/g;

/** The first words of a name or a sentence, in lower case. */
export function splitWords(text: string): string[] {
  const spaced = text.slice(0, 80).replace(/(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])/g, " ");
  const words = spaced.toLowerCase().match(/[a-z]+/g) ?? [];
  return words
    .join(" ")
    .replace(PAIRS, (pair) => pair.replaceAll(" ", ""))
    .split(" ");
}

function troubleIn(words: readonly string[]): Meaning | undefined {
  const has = (meaning: ReadonlySet<string>): boolean => words.some((word) => meaning.has(word));
  // "NoErrors" is good, and "NotReady" is not. "PartiallyFailed" has failed.
  if (has(ERROR)) return has(NEGATION) && !words.includes("partially") ? "good" : "error";
  const isWarning = words.some((word) => /^(warn|warnings?|conflicts?)$/.test(word));
  if (has(NEGATION)) return has(UNWELL) || isWarning ? "good" : "unwell";
  return has(UNWELL) ? "unwell" : undefined;
}

/** The meaning of a phase or a reason, if it uses words that controllers have in common. */
export function meaningOf(text: string): Meaning | undefined {
  const words = splitWords(text);
  const trouble = troubleIn(words);
  if (trouble) return trouble;
  if (words.some((word) => word === "warning" || word === "warn")) return "unwell";
  if (words.some((word) => IDLE.has(word))) return "idle";
  const isGood = (word: string): boolean => ACHIEVED.has(word) || STEADY.has(word);
  // "ScalingCompleted" is over, and "WaitingForReady" is not.
  if (isGood(words.at(-1)!) && !words.some((word) => /^(for|until|to)$/.test(word))) return "good";
  const isBusy = (word: string): boolean =>
    BUSY.has(word) || STARTED.has(word) || (/...ing$/.test(word) && !isGood(word));
  if (words.some(isBusy)) return "busy";
  return words.some(isGood) ? "good" : undefined;
}

/** What it means if a condition of this type is `True`. */
export function meaningOfCondition(type: string): Meaning | undefined {
  // A prefix such as `example.com/` is a namespace.
  const words = splitWords(type.slice(type.lastIndexOf("/") + 1));
  const trouble = troubleIn(words);
  // "NoWarnings" may be `False` in an object that works.
  if (trouble) return trouble === "good" ? undefined : trouble;
  const last = words.at(-1)!;
  if (IDLE.has(last)) return "idle";
  if (BUSY.has(last)) return "busy";
  // "UpgradeAvailable" is an offer.
  const isOffer = last === "available" && words.some((word) => /^(update|upgrade|new)s?$/.test(word));
  return ACHIEVED.has(last) && !isOffer ? "good" : undefined;
}
