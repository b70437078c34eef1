import { apiGroup, listAt } from "@keelson/data";
import { findReferences } from "../references";
import { dig, isObject } from "../json";
import { didYouMean } from "../suggest";
import { finding } from "../validate/finding";
import { each, podPath, memberType, type Member, type Program, type Rule } from "./program";

const dataFields = ["data", "binaryData", "stringData"];

function lacksKey(program: Program, { object }: Member, key: string): boolean {
  if (dig(object, "type") === "kubernetes.io/service-account-token") return false;
  return dataFields.every((field) => !program.unknownAt(object, field) && dig(object, field, key) === undefined);
}

/** Finds a pod that needs a key which the program's ConfigMap or Secret lacks. */
export function keysExist(program: Program): Rule {
  return function* (member) {
    if (!podPath(member)) return;
    for (const { groupKind, holder: reference, path, keys, name } of findReferences(
      memberType(member),
      member.object,
    )) {
      const source = keys && !program.isUnknown(name) && program.find(groupKind, member.namespace, name);
      if (!source || dig(reference, "optional")) continue;
      for (const [holder, holderPath] of each(reference, keys === "." ? "" : keys, [...path])) {
        const key = program.text(holder, "key");
        if (key === undefined || !lacksKey(program, source, key)) continue;
        const present = dataFields
          .map((field) => dig(source.object, field))
          .filter(isObject)
          .flatMap(Object.keys);
        const predicate = `names the key ${key}, which ${groupKind.slice(1)} ${name} lacks.${didYouMean(key, present)}`;
        yield finding("warning", [...holderPath, "key"], predicate);
      }
    }
  };
}

/** Finds an Ingress that names a port which the program's Service lacks. */
export function ingressPortsExist(program: Program): Rule {
  return function* ({ type, object, namespace }) {
    if (type !== "networking.k8s.io/Ingress") return;
    for (const pattern of ["spec.defaultBackend.service", "spec.rules.*.http.paths.*.backend.service"]) {
      for (const [backend, path] of each(object, pattern)) {
        const name = program.text(backend, "name");
        const service = program.find("/Service", namespace, name)?.object;
        if (!service || program.unknownAt(service, "spec", "ports")) continue;
        if (dig(service, "spec", "type") === "ExternalName") continue;
        const ports = listAt(service, "spec", "ports");
        for (const [field, serviceField] of Object.entries({ number: "port", name: "name" })) {
          const wanted = dig(backend, "port", field);
          if (wanted == null || program.isUnknown(wanted)) continue;
          const offered = ports.map((port) => (program.isUnknown(port) ? port : dig(port, serviceField)));
          if (offered.some((port) => port === wanted || program.isUnknown(port))) continue;
          const choice = offered.filter((port) => port != null).join(", ");
          const predicate = `names the port ${String(wanted)}, which Service ${name} lacks.`;
          yield finding("warning", [...path, "port", field], choice ? `${predicate} It has ${choice}.` : predicate);
        }
      }
    }
  };
}

const AUTOSCALER = "autoscaling/HorizontalPodAutoscaler";

function scaleTarget(program: Program, { object, namespace }: Member): Member | undefined {
  const target = (field: string): string | undefined => program.text(object, "spec", "scaleTargetRef", field);
  return program.find(`${apiGroup(target("apiVersion") ?? "apps/v1")}/${target("kind")}`, namespace, target("name"));
}

/** Finds an autoscaler that aims at a share of a request which a container doesn't make. */
export function autoscaledRequestsExist(program: Program): Rule {
  const defaulted = new Set(
    program.members.filter(({ type }) => type === "/LimitRange").map(({ namespace }) => namespace),
  );
  return function* (member) {
    const target =
      member.type === AUTOSCALER && !defaulted.has(member.namespace) ? scaleTarget(program, member) : undefined;
    const pod = target && podPath(target);
    if (!pod) return;
    for (const [metric, path] of each(member.object, "spec.metrics.*.resource")) {
      const name = program.text(metric, "name");
      if (!name || program.text(metric, "target", "type") !== "Utilization") continue;
      const has = (container: unknown, list: string): boolean =>
        dig(container, "resources", list, name) != null || program.unknownAt(container, "resources", list);
      const lacking = listAt(dig(target.object, ...pod, "spec", "containers")).find(
        (one) => !has(one, "requests") && !has(one, "limits"),
      );
      if (isObject(lacking))
        yield finding(
          "warning",
          path,
          `needs a request for ${name}, which the container ${program.text(lacking, "name")} lacks. Without one it never scales.`,
        );
    }
  };
}

/** Finds a workload that declares the replicas which an autoscaler sets. */
export function replicasAreLeftToAutoscalers(program: Program): Rule {
  const autoscalers = new Map<Member | undefined, string | undefined>();
  for (const member of program.members) {
    if (member.type !== AUTOSCALER) continue;
    autoscalers.set(scaleTarget(program, member), program.text(member.object, "metadata", "name"));
  }
  return function* (member) {
    if (!autoscalers.has(member) || dig(member.object, "spec", "replicas") == null) return;
    const autoscaler = `HorizontalPodAutoscaler ${autoscalers.get(member) ?? ""}`.trim();
    yield finding(
      "warning",
      ["spec", "replicas"],
      `is also set by ${autoscaler}. Remove it, and let the autoscaler decide.`,
    );
  };
}
