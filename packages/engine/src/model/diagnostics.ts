/** An error or a warning, as data. */
export interface Diagnostic {
  severity: "error" | "warning";
  /** What kind of thing is wrong, such as `data-loss`. A code keeps its meaning in later versions of Keelson. */
  code: string;
  message: string;
  /** For a violation or an exemption: the pack's name and the policy's, as in `baseline/privileged`. */
  policy?: string;
  /** The URN of the resource that it is about. */
  resource?: string;
  /** That resource as people know it: `Deployment shop/web`. */
  title?: string;
  /** The field that it is about: `spec.ports[0].name`. */
  path?: string;
  /** Where that is declared. */
  location?: { file: string; line?: number };
  /** What the user can do about the problem. */
  hint?: string;
}
