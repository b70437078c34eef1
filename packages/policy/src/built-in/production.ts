import type { ResourceValidationPolicy } from "../types";
import { BASELINE } from "./pod-security";
import { type Flaw, podPolicy, unless } from "./pods";

/** Whether an image has a digest, or a tag other than `latest`. A colon before the last slash is a registry's port. */
const isPinned = (image: unknown): boolean => typeof image !== "string" || /@\w+:|:(?!latest$)[^/]+$/.test(image);

const SECRET_NAME = /(^|_)(PASSWORD|PASSWD|PASS|SECRET|TOKEN|CREDENTIALS?|(API|ACCESS|PRIVATE|SECRET)_?KEY)$/i;

/** Matches values that are no secrets: a reference to another variable, a switch, or the path of a file. */
const HARMLESS = /^(|\$\(\w+\)|true|false|yes|no|\/[\w./-]+)$/i;

const LOGIN_IN_URL = /\w:\/\/[^\s/:@]*:(?!\$\()[^\s/@]+@/;

export const PRODUCTION: ResourceValidationPolicy[] = [
  ...BASELINE,
  podPolicy("pinned-images", "Images name a version.", (pod) =>
    unless(
      pod,
      pod.containers.map((container) => [...container, "image"]),
      isPinned,
      "must have a digest, or a tag other than latest",
    ),
  ),
  podPolicy("requests", "Containers say how much CPU and memory they need.", (pod) =>
    pod.items("spec", "containers").flatMap((container) =>
      ["cpu", "memory"].flatMap((resource): Flaw[] => {
        // A limit serves as the request too.
        const isGiven = [container, ["spec"]].some((holder) =>
          ["requests", "limits"].some((side) => pod.at(...holder, "resources", side, resource) !== undefined),
        );
        return isGiven ? [] : [[[...container, "resources", "requests", resource], "must be set"]];
      }),
    ),
  ),
  podPolicy("probes", "A workload that keeps running says when it is ready.", (pod) => {
    const containers = pod.items("spec", "containers");
    const serving = containers.filter((container) => pod.items(...container, "ports").length > 0);
    const hasProbe = (container: (typeof containers)[number]): boolean =>
      pod.at(...container, "readinessProbe") !== undefined;
    if (["Never", "OnFailure"].includes(pod.at("spec", "restartPolicy") as string)) return [];
    // Without a port to tell which container serves, one probe will do.
    const lacking =
      serving.length > 0
        ? serving.filter((one) => !hasProbe(one))
        : containers.some(hasProbe)
          ? []
          : containers.slice(0, 1);
    return lacking.map((container) => [[...container, "readinessProbe"], "must be set"]);
  }),
  podPolicy("no-secret-in-env", "Secrets reach containers through a Secret.", (pod) =>
    pod.containers
      .flatMap((container) => pod.items(...container, "env"))
      .filter((variable) => {
        const [name, value] = [pod.at(...variable, "name"), pod.at(...variable, "value")];
        if (typeof value !== "string" || HARMLESS.test(value)) return false;
        return pod.isSecret([...variable, "value"]) || SECRET_NAME.test(String(name)) || LOGIN_IN_URL.test(value);
      })
      .map((variable) => [
        [...variable, "value"],
        `holds a secret: give ${String(pod.at(...variable, "name"))} a valueFrom.secretKeyRef`,
      ]),
  ),
];
