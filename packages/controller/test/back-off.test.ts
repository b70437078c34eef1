import { BackOff } from "../src/back-off";

const changed = (drift: string | true, path = "spec.replicas") =>
  ({ key: "web", step: { changes: [{ path, drift }] } }) as any;
const deleted = { key: "web", step: {} } as any;
const MINUTE = 60_000;

test.each([
  ["a controller", changed("operator"), 5, 60],
  ["a person", changed("kubectl-edit"), 30, 5],
  ["an unknown author", changed(true), 30, 5],
  ["a deletion", deleted, 30, 5],
])("after repairs for %s, the next waits until the first no longer counts", (_, finding, count, minutes) => {
  const backOff = new BackOff();
  for (let second = 0; second < count; second++) {
    expect(backOff.find(finding, second * 1000)).toBeUndefined();
    backOff.note(finding.key, finding.step, second * 1000);
  }
  expect(backOff.find(finding, MINUTE)).toMatchObject({ wait: (minutes - 1) * MINUTE });
  expect(backOff.find(finding, minutes * MINUTE)).toBeUndefined();
  expect(backOff.find(changed("operator", "spec.paused"), MINUTE)).toBeUndefined();
  expect(backOff.find({ ...finding, key: "db" }, MINUTE)).toBeUndefined();
  backOff.clear();
  expect(backOff.find(finding, MINUTE)).toBeUndefined();
});
