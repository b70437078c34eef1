import { folderOf } from "./expand";

export const chartOf = (files: Record<string, string>) =>
  folderOf({ "Chart.yaml": "apiVersion: v2\nname: demo\nversion: 1.2.3\nappVersion: '4'\n", ...files });

export const crd = (group: string) => `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.${group}}
spec:
  group: ${group}
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
`;
