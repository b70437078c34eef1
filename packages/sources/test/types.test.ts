import path from "node:path";
import ts from "typescript";

const program = `
import type { Output } from "@keelson/core";
import { ConfigMap, Deployment, PodTemplate, Secret } from "@keelson/kinds";
import { dataFromFiles, helm, yaml } from "@keelson/sources";

const file = new yaml.ConfigFile("f", { file: "f.yaml", transformations: [(o, opts) => { o.a = opts.protect; }] });
export const ip: Output<string> = file.getResource("v1/Service", "web").spec.clusterIP;
export const replicas: Output<number> = file.getResourceProperty("apps/v1/Deployment", "shop", "web", "spec").replicas;
export const role: Output<string> = file.getResource("rbac.authorization.k8s.io/v1/RoleBinding", "a").roleRef.name;
export const other = file.getResource("example.com/v1/Widget", "w").apply((widget) => widget.spec);
// @ts-expect-error A Service has no replicas.
file.getResource("v1/Service", "web").spec.replicas;

const web: Deployment = yaml.load(Deployment, "web", { source: "a", template: "jinja", spec: { replicas } });
yaml.load(PodTemplate, "pod", { source: "a", template: { metadata: { labels: { a: "b" } } } });
// @ts-expect-error A misspelt override.
yaml.load(Deployment, "web", { source: "a", spec: { replica: 1 } });

new ConfigMap("a", { ...dataFromFiles("site/") });
new Secret("b", { ...dataFromFiles({ envFiles: ".env", secret: true }) });
new helm.v4.Chart("c", { chart: "./c", values: { ip } }, { dependsOn: file.ready, parent: web });
`;

test("getResource and yaml.load are typed by the kind", () => {
  const root = path.resolve(__dirname, "../../..");
  const name = path.join(__dirname, "program.ts");
  const { options } = ts.parseJsonConfigFileContent(
    ts.readConfigFile(`${root}/tsconfig.json`, ts.sys.readFile).config,
    ts.sys,
    root,
  );
  const host = ts.createCompilerHost(options);
  const { readFile } = host;
  host.readFile = (file) => (file === name ? program : readFile(file));
  const compiled = ts.createProgram([name], options, host);
  const diagnostics = compiled.getSemanticDiagnostics(compiled.getSourceFile(name));
  expect(diagnostics.map(({ messageText }) => ts.flattenDiagnosticMessageText(messageText, "\n"))).toEqual([]);
});
