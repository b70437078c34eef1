import { defineReadiness } from "keelson";
import { judgeReadiness, render } from "keelson/testing";

const queue = (status?: object) => ({ apiVersion: "example.com/v1", kind: "Queue", metadata: { name: "q" }, status });

test("an object is judged by the conventions, its CRD, or a rule that is given", () => {
  const column = { name: "Phase", jsonPath: ".status.phase" };
  const crd = { spec: { versions: [{ name: "v1", additionalPrinterColumns: [column] }] } };
  expect(judgeReadiness(queue({ phase: "Ready" }))).toEqual({ state: "ready", message: "status.phase is Ready" });
  expect(judgeReadiness(queue())).toMatchObject({ state: "waiting", brief: true });
  expect(judgeReadiness(queue(), { crd })).toEqual({
    state: "waiting",
    message: expect.stringContaining("no status.phase yet"),
  });
  expect(judgeReadiness(queue({ phase: "Ready" }), { waitUntil: ({ status }) => status.depth === 0 }).state).toBe(
    "waiting",
  );
  expect(() => judgeReadiness({})).toThrow("takes an object with an apiVersion");
});

test("a rendered program judges by its own rules", async () => {
  const program = await render(() =>
    defineReadiness("example.com/Queue", () => ({ state: "failed", message: "full" })),
  );
  expect(program.judgeReadiness(queue({ phase: "Ready" }))).toEqual({ state: "failed", message: "full" });
});
