/** Text from somewhere, such as a chart's value file. */
export abstract class Asset {
  /** Tells the kinds of asset apart, also across two installed copies. */
  abstract readonly assetKind: "file" | "string" | "remote";
}

/** The contents of a file. */
export class FileAsset extends Asset {
  readonly assetKind = "file";
  readonly path: Promise<string>;

  constructor(path: string | Promise<string>) {
    super();
    this.path = Promise.resolve(path);
  }
}

/** Text given in the program. */
export class StringAsset extends Asset {
  readonly assetKind = "string";
  readonly text: Promise<string>;

  constructor(text: string | Promise<string>) {
    super();
    this.text = Promise.resolve(text);
  }
}

/** The contents of a URL. */
export class RemoteAsset extends Asset {
  readonly assetKind = "remote";
  readonly uri: Promise<string>;

  constructor(uri: string | Promise<string>) {
    super();
    this.uri = Promise.resolve(uri);
  }
}
