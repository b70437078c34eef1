import { type Path, isRecord } from "@keelson/core";
import type { ResourceValidationPolicy } from "../types";
import { type Flaw, type Pod, podPolicy, unless } from "./pods";

// Kubernetes' Pod Security Standards, as of 1.34.

const oneOf =
  (...allowed: unknown[]) =>
  (value: unknown): boolean =>
    allowed.includes(value);

const ofContainers = (pod: Pod, ...path: string[]): Path[] =>
  pod.containers.map((container) => [...container, "securityContext", ...path]);

const ofAll = (pod: Pod, ...path: string[]): Path[] => [
  ["spec", "securityContext", ...path],
  ...ofContainers(pod, ...path),
];

const addedCapabilities = (pod: Pod): Path[] =>
  ofContainers(pod, "capabilities", "add").flatMap((path) => pod.items(...path));

const CAPABILITIES = [
  ...["AUDIT_WRITE", "CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID", "KILL", "MKNOD", "NET_BIND_SERVICE"],
  ...["SETFCAP", "SETGID", "SETPCAP", "SETUID", "SYS_CHROOT"],
];

const SYSCTLS = [
  "kernel.shm_rmid_forced",
  ...["ip_local_port_range", "ip_local_reserved_ports", "ip_unprivileged_port_start", "ping_group_range"].map(
    (name) => `net.ipv4.${name}`,
  ),
  ...["syncookies", "keepalive_time", "keepalive_intvl", "keepalive_probes", "fin_timeout", "rmem", "wmem"].map(
    (name) => `net.ipv4.tcp_${name}`,
  ),
];

const SELINUX_TYPES = [undefined, "", "container_t", "container_init_t", "container_kvm_t", "container_engine_t"];
const PROFILES = ["RuntimeDefault", "Localhost"];
const VOLUMES = [
  "configMap",
  "csi",
  "downwardAPI",
  "emptyDir",
  "ephemeral",
  "image",
  "persistentVolumeClaim",
  "projected",
  "secret",
];

function handlerHosts(pod: Pod): Path[] {
  const handlers = [
    ["livenessProbe"],
    ["readinessProbe"],
    ["startupProbe"],
    ["lifecycle", "postStart"],
    ["lifecycle", "preStop"],
  ];
  return pod.containers.flatMap((container) =>
    handlers.flatMap((handler) => ["httpGet", "tcpSocket"].map((how) => [...container, ...handler, how, "host"])),
  );
}

function appArmorAnnotations(pod: Pod): Path[] {
  const annotations = pod.at("metadata", "annotations");
  return Object.keys(isRecord(annotations) ? annotations : {})
    .filter((key) => key.startsWith("container.apparmor.security.beta.kubernetes.io/"))
    .map((key) => ["metadata", "annotations", key]);
}

export const BASELINE: ResourceValidationPolicy[] = [
  podPolicy("host-process", "Windows pods don't run as host processes.", (pod) =>
    unless(pod, ofAll(pod, "windowsOptions", "hostProcess"), oneOf(undefined, false), "must not be true"),
  ),
  podPolicy("host-namespaces", "Pods don't share the node's namespaces.", (pod) =>
    unless(
      pod,
      ["hostNetwork", "hostPID", "hostIPC"].map((field) => ["spec", field]),
      oneOf(undefined, false),
      "must not be true",
    ),
  ),
  podPolicy("privileged", "Containers are not privileged.", (pod) =>
    unless(pod, ofContainers(pod, "privileged"), oneOf(undefined, false), "must not be true"),
  ),
  podPolicy("capabilities", "Containers add no capability beyond the runtime's defaults.", (pod) =>
    unless(pod, addedCapabilities(pod), oneOf(...CAPABILITIES), "is not among the default capabilities"),
  ),
  podPolicy("host-path", "Pods mount no folder of the node.", (pod) =>
    unless(
      pod,
      pod.items("spec", "volumes").map((volume) => [...volume, "hostPath"]),
      oneOf(undefined),
      "is not allowed",
    ),
  ),
  podPolicy("host-ports", "Containers open no port on the node.", (pod) => {
    const ports = pod.containers.flatMap((container) => pod.items(...container, "ports"));
    return unless(
      pod,
      ports.map((port) => [...port, "hostPort"]),
      oneOf(undefined, 0),
      "is not allowed",
    );
  }),
  podPolicy("host-probes", "Probes and hooks call only their own pod.", (pod) =>
    unless(pod, handlerHosts(pod), oneOf(undefined, ""), "is not allowed"),
  ),
  podPolicy("apparmor", "AppArmor is not switched off.", (pod) => [
    ...unless(
      pod,
      ofAll(pod, "appArmorProfile", "type"),
      oneOf(undefined, ...PROFILES),
      "must be RuntimeDefault or Localhost",
    ),
    ...unless(
      pod,
      appArmorAnnotations(pod),
      (value) => /^(runtime\/default$|localhost\/|$)/.test(String(value)),
      "must be runtime/default or localhost/…",
    ),
  ]),
  podPolicy("selinux", "Pods set no SELinux user or role, and only a container's type.", (pod) => [
    ...unless(pod, ofAll(pod, "seLinuxOptions", "type"), oneOf(...SELINUX_TYPES), "must be a container's type"),
    ...unless(
      pod,
      ["user", "role"].flatMap((field) => ofAll(pod, "seLinuxOptions", field)),
      oneOf(undefined, ""),
      "is not allowed",
    ),
  ]),
  podPolicy("proc-mount", "The masks on /proc stay.", (pod) =>
    unless(pod, ofContainers(pod, "procMount"), oneOf(undefined, "Default"), "must be Default"),
  ),
  podPolicy("seccomp", "Seccomp is not switched off.", (pod) =>
    unless(
      pod,
      ofAll(pod, "seccompProfile", "type"),
      oneOf(undefined, ...PROFILES),
      "must be RuntimeDefault or Localhost",
    ),
  ),
  podPolicy("sysctls", "Pods set only the sysctls that are isolated.", (pod) =>
    unless(
      pod,
      pod.items("spec", "securityContext", "sysctls").map((sysctl) => [...sysctl, "name"]),
      oneOf(...SYSCTLS),
      "is not a safe sysctl",
    ),
  ),
];

const unlessWindows =
  (findFlaws: (pod: Pod) => Flaw[]) =>
  (pod: Pod): Flaw[] =>
    pod.at("spec", "os", "name") === "windows" ? [] : findFlaws(pod);

/** A flaw for each container that leaves a field to the pod, if the pod doesn't set it either. */
function unset(pod: Pod, path: string[], flaw: string): Flaw[] {
  const isSetByPod = [[], path.slice(0, -1), path].some((part, index) => {
    const value = pod.at("spec", "securityContext", ...part);
    return typeof value === "symbol" || (index === 2 && value !== undefined);
  });
  return isSetByPod
    ? []
    : unless(pod, ofContainers(pod, ...path), (value) => value !== undefined, `${flaw}, here or for the pod`);
}

export const RESTRICTED: ResourceValidationPolicy[] = [
  ...BASELINE,
  podPolicy("volume-types", "Pods use only the volumes that the cluster manages.", (pod) =>
    pod.items("spec", "volumes").flatMap((volume) => {
      const types = Object.keys(Object(pod.at(...volume)) as object).filter(
        (key) => key !== "name" && !VOLUMES.includes(key),
      );
      return unless(
        pod,
        types.map((type) => [...volume, type]),
        oneOf(undefined),
        "is not allowed: use a claim",
      );
    }),
  ),
  podPolicy(
    "privilege-escalation",
    "Containers can't gain privileges.",
    unlessWindows((pod) => unless(pod, ofContainers(pod, "allowPrivilegeEscalation"), oneOf(false), "must be false")),
  ),
  podPolicy("run-as-non-root", "Containers don't run as root.", (pod) => [
    ...unless(pod, ofAll(pod, "runAsNonRoot"), oneOf(undefined, true), "must be true"),
    ...unset(pod, ["runAsNonRoot"], "must be true"),
    ...unless(pod, ofAll(pod, "runAsUser"), (user) => user !== 0, "must not be 0"),
  ]),
  podPolicy(
    "seccomp-required",
    "Containers have a seccomp profile.",
    unlessWindows((pod) => unset(pod, ["seccompProfile", "type"], "must be RuntimeDefault or Localhost")),
  ),
  podPolicy(
    "drop-capabilities",
    "Containers drop all capabilities.",
    unlessWindows((pod) => [
      ...unless(
        pod,
        ofContainers(pod, "capabilities", "drop"),
        (list) => Array.isArray(list) && list.some((one) => one === "ALL" || typeof one === "symbol"),
        "must include ALL",
      ),
      ...unless(pod, addedCapabilities(pod), oneOf("NET_BIND_SERVICE"), "may only be NET_BIND_SERVICE"),
    ]),
  ),
];
