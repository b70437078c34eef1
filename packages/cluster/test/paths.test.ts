import { resourcePath } from "@keelson/cluster";
import { configMaps as resource } from "./connections";

test("a name stays one segment of the path", () => {
  expect(resourcePath({ resource, namespace: "n", name: "a?b#c%2F" }, "status")).toBe(
    "/api/v1/namespaces/n/configmaps/a%3Fb%23c%252F/status",
  );
  expect(resourcePath({ resource })).toBe("/api/v1/configmaps");
  expect(resourcePath({ resource: { ...resource, namespaced: false }, namespace: "n" })).toBe("/api/v1/configmaps");
});

test.each(["", ".", "..", "a/b", undefined])("the name %j, which would address something else, is refused", (name) => {
  expect(() => resourcePath({ resource, namespace: "n", name } as any)).toThrow("is not a valid name");
});
