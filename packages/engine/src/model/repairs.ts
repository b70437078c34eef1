/** One object that the controller has put back. */
export interface RepairedObject {
  /** `Deployment shop/web`. */
  title: string;
  /** The paths of the fields that had drifted. An object that had been deleted has none. */
  fields: string[];
  /** The field managers who had changed them, as far as those are on record. */
  managers: string[];
}

/** One run of the controller that wrote. It is listed beside the revisions, and is none itself. */
export interface Repair {
  /** When it began, in ISO 8601. */
  time: string;
  /** False if it failed, was killed or is still running. */
  ok: boolean;
  /** The revision that it repaired from. */
  revision: number;
  /** The service account that it acted as. */
  user: string;
  /** How many objects it wrote. */
  count: number;
  /** The first ten of them. */
  objects: RepairedObject[];
}
