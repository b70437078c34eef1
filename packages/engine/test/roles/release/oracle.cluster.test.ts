import { join } from "node:path";
import * as keelson from "keelson";
import { findCases } from "../../../../sdk/scripts/helm-comparison/cases";
import { compareWithHelm } from "../../../../sdk/scripts/helm-comparison/compare";
import { testKubeconfig, useHelm } from "@test-support/stacks";

test.each([3, 4])(
  "Helm %d: a release is taken over unchanged, and upgraded to the same objects",
  async (major) => {
    await useHelm(major);
    const cases = findCases(join(__dirname, "charts"));
    const verdicts = await Promise.all(cases.map((one) => compareWithHelm(keelson, testKubeconfig(), one)));
    expect(Object.fromEntries(cases.map(({ title }, index) => [title, verdicts[index]]))).toEqual({
      database: { problems: [], objects: 3, upgraded: 2 },
      operator: { problems: [], objects: 2, upgraded: 1 },
      web: { problems: [], objects: 4, upgraded: 2 },
      "web with cache-values.yaml": { problems: [], objects: 5, upgraded: 2 },
    });
  },
  300_000,
);
