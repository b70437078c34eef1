import { quotaAmountsIn } from "../../src/refusals/details";
import { type RefusalReason, isRefusedFor } from "../../src/refusals/reasons";

const quota =
  'pods "a" is forbidden: exceeded quota: q, requested: cpu=2,pods=1, used: cpu=1,pods=1, limited: cpu=2,pods=1';

const CASES: [RefusalReason, string][] = [
  ["denied", 'admission webhook "a.example.com" denied the request: no'],
  ["denied", "ValidatingAdmissionPolicy 'p' with binding 'b' denied request: no"],
  ["pod-security", 'pods "a" is forbidden: violates PodSecurity "restricted:latest": privileged'],
  ["no-permission", 'configmaps "a" is forbidden: User "u" cannot patch resource "configmaps" in API group ""'],
  ["no-namespace", 'namespaces "shop" not found'],
  ["allocated", "spec.ports[0].nodePort: Invalid value: 30000: provided port is already allocated"],
  ["quota-exceeded", quota],
  ["quota-unmet", 'pods "a" is forbidden: failed quota: q: must specify cpu for: app'],
  ["no-default-account", 'error looking up service account shop/default: serviceaccount "default" not found'],
  ["no-named-account", 'error looking up service account shop/web: serviceaccount "web" not found'],
];

test.each(CASES)("%s is told from the other reasons in: %s", (reason, message) => {
  const reasons = new Set(CASES.map(([one]) => one));
  expect([...reasons].filter((one) => isRefusedFor(new Error(message), one))).toEqual([reason]);
});

test.each([undefined, null, "denied the request", { message: 1 }])("%j is no refusal", (error) => {
  expect(isRefusedFor(error, "denied")).toBe(false);
});

test("a full quota states its amounts", () => {
  expect(quotaAmountsIn(quota)?.requested).toEqual(
    new Map([
      ["cpu", "2"],
      ["pods", "1"],
    ]),
  );
  expect(quotaAmountsIn("failed quota: q")).toBeUndefined();
});
