import { type Path, formatPath } from "@keelson/data";
import { KeelsonError } from "./errors";

/** A value of the program that can't be used. The caller that knows the value's field adds it to the message. */
export class UnusableValue extends KeelsonError {
  constructor(
    private readonly problem: string,
    readonly path: Path = [],
    private readonly subject = "A value",
  ) {
    super(`${path.length > 0 ? formatPath(path) : subject} ${problem}`);
  }

  at(path: Path): UnusableValue {
    return path.length > 0 ? new UnusableValue(this.problem, path, this.subject) : this;
  }
}
