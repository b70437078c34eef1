/** The questions that the compiler asks of the file system. An answer stays cached until one of them gets another reply. */
export type Question = "readFile" | "fileExists" | "directoryExists" | "realpath";

/** Called before each question. */
export type Observer = (question: Question, path: string) => void;

/** For a Pulumi project: the `options` of its runtime. */
export interface PulumiRuntime {
  /** Used in place of the nearest tsconfig.json. */
  tsconfig?: string | undefined;
}

/** Where an import leads. */
export interface Resolution {
  file: string;
  /** Whether the import names an installed package, for which Node's own answer comes first. */
  isPackage: boolean;
  /** Whether the file's ending or its package.json makes it an ES module. */
  isEsModule: boolean;
}

/** One import or re-export statement of an ES module. Each pair is a name here and the name there, or `*` for all. */
export interface Link {
  specifier: string;
  imports: [string, string][];
  exports: [string, string][];
  /** Whether the statement is `export * from`. */
  exportsAll: boolean;
}

export interface CompiledFile {
  /** The body of a function, which takes CommonJS's variables and `$keelson`. */
  code: string;
  /** The `mappings` of the source map. A JavaScript file that runs as it is written has none. */
  mappings?: string | undefined;
  /** Set for an ES module. `isDeclared` says that its ending or its package.json makes it one. */
  esModule?: { links: Link[]; awaits: boolean; isDeclared: boolean } | undefined;
  /** The modules whose default export the file reads without `esModuleInterop`. */
  needsDefault: string[];
  /** Where the imports with a literal specifier lead. */
  resolved: Record<string, Resolution | null>;
  syntaxError?: { message: string; line: number } | undefined;
}

/** The compiled files by path, or the fault of the tsconfig.json. */
export type Compilation = { files: Record<string, CompiledFile> } | { error: string };
