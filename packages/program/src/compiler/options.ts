import path from "node:path";
import ts from "typescript";
import type { Observer, PulumiRuntime } from "./types";

const { ModuleKind, ScriptTarget } = ts;

export type Host = ts.ParseConfigFileHost & Required<Pick<ts.System, "directoryExists" | "realpath">>;

export function observedHost(observe: Observer): Host {
  return {
    useCaseSensitiveFileNames: ts.sys.useCaseSensitiveFileNames,
    getCurrentDirectory: () => path.parse(process.cwd()).root,
    readDirectory: ts.sys.readDirectory,
    readFile: (file) => (observe("readFile", file), ts.sys.readFile(file)),
    fileExists: (file) => (observe("fileExists", file), ts.sys.fileExists(file)),
    directoryExists: (folder) => (observe("directoryExists", folder), ts.sys.directoryExists(folder)),
    realpath: (file) => (observe("realpath", file), ts.sys.realpath!(file)),
    onUnRecoverableConfigFileDiagnostic: () => {},
  };
}

// TypeScript 6 added this target, which emits the same code as the one before it.
(ts as typeof ts & { targetOptionDeclaration: { type: Map<string, number> } }).targetOptionDeclaration.type.set(
  "es2025",
  ScriptTarget.ES2024,
);

export const messageOf = ({ messageText }: ts.Diagnostic): string => ts.flattenDiagnosticMessageText(messageText, " ");

/** The codes of an unknown option, which may be a newer TypeScript's, and of a project without files. */
const HARMLESS = [5023, 5025, 18002, 18003];

/** The codes of a file that is not there. */
const UNREADABLE = [5083, 6053];

export interface Project {
  options: ts.CompilerOptions;
  fileNames: string[];
  /** The files of the referenced projects, which have options of their own. */
  referenced: Set<string>;
  error?: string | undefined;
}

/** Reads a project, and then the projects that it refers to. */
function readProjects(config: string, host: Host, seen = new Set<string>()): Project[] {
  if (seen.has(config)) return [];
  seen.add(config);
  const parsed = ts.getParsedCommandLineOfConfigFile(config, undefined, host);
  if (!parsed) return [{ options: {}, fileNames: [], referenced: new Set(), error: `${config} can't be read.` }];
  const others = (parsed.projectReferences ?? []).flatMap((reference) =>
    readProjects(ts.resolveProjectReferencePath(reference), host, seen),
  );
  const fault = ts
    .getConfigFileParsingDiagnostics(parsed)
    .find((one) => !HARMLESS.includes(one.code) && !messageOf(one).includes("'--lib'"));
  const line = fault?.file && `:${fault.file.getLineAndCharacterOfPosition(fault.start ?? 0).line + 1}`;
  const remedy =
    fault && UNREADABLE.includes(fault.code) ? ' Correct "extends", or install the package that it names.' : "";
  const error = fault && `${fault.file?.fileName ?? config}${line ?? ""}: ${messageOf(fault)}${remedy}`;
  const referenced = new Set(others.flatMap(({ fileNames }) => fileNames));
  return [{ options: parsed.options, fileNames: parsed.fileNames, referenced, error }, ...others];
}

/** What ts-node assumes where there is no tsconfig.json. Pulumi assumes the defaults of `tsc`. */
const WITHOUT_CONFIG = { target: ScriptTarget.ES2021, esModuleInterop: true, strict: true };

/** TypeScript 6 changed these defaults. */
const SINCE_6 = { target: ScriptTarget.ES2024, esModuleInterop: true, strict: true };

function installedMajor(file: string, host: Host): number {
  const manifest = ts.findConfigFile(path.dirname(file), host.fileExists, "node_modules/typescript/package.json");
  return manifest ? parseInt((JSON.parse(host.readFile(manifest)!) as { version: string }).version) : 5;
}

/** The project of the nearest tsconfig.json or, if that leaves the file to a project that it refers to, that one. */
export function findProject(file: string, host: Host, pulumi?: PulumiRuntime): Project {
  const config = pulumi?.tsconfig ?? ts.findConfigFile(path.dirname(file), host.fileExists);
  if (!config) return { options: pulumi ? {} : WITHOUT_CONFIG, fileNames: [], referenced: new Set() };
  const projects = readProjects(config, host);
  const project = projects.find(({ fileNames }) => fileNames.includes(file)) ?? projects[0]!;
  return { ...project, options: { ...(installedMajor(config, host) >= 6 && SINCE_6), ...project.options } };
}

export function isDeclaredEsModule(file: string, host: Host): boolean {
  const options = { moduleResolution: ts.ModuleResolutionKind.NodeNext };
  return ts.getImpliedNodeFormatForFile(file, undefined, host, options) === ModuleKind.ESNext;
}

/** The project's options, without those that only say whether and where to write files. */
export function emitOptions(options: ts.CompilerOptions, isEsPackage: boolean): ts.CompilerOptions {
  const { module = isEsPackage ? ModuleKind.NodeNext : ModuleKind.CommonJS } = options;
  const isForNode = module >= ModuleKind.Node16 && module <= ModuleKind.NodeNext;
  const target = options.target ?? (options.module && isForNode ? ScriptTarget.ES2022 : ScriptTarget.ES5);
  const off = ["noEmit", "noEmitOnError", "emitDeclarationOnly", "declaration", "declarationMap", "composite"]
    .concat("incremental", "inlineSourceMap", "importHelpers", "noEmitHelpers", "rewriteRelativeImportExtensions")
    .concat("outFile", "emitBOM", "noResolve")
    .map((name): [string, undefined] => [name, undefined]);
  return {
    ...options,
    ...Object.fromEntries(off),
    module: module < ModuleKind.ES2015 ? ModuleKind.CommonJS : module,
    // An ES5 class can't extend Keelson's, and Node 20 lacks the syntax that came after ES2022.
    target: Math.min(Math.max(target, ScriptTarget.ES2020), ScriptTarget.ES2022),
    useDefineForClassFields: options.useDefineForClassFields ?? target >= ScriptTarget.ES2022,
    esModuleInterop: options.esModuleInterop ?? (isForNode || module === ModuleKind.Preserve),
    sourceMap: true,
    suppressOutputPathCheck: true,
    noCheck: true,
    noLib: true,
    lib: undefined,
    types: [],
  };
}
