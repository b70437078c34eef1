/** The names that one level of a template mentions. Jinja decides from the text what a name stands for. */
export class Frame {
  /** The names that are read here or in any frame within. */
  readonly reads = new Set<string>();
  /** How many `if` tags are open. */
  conditions = 0;
  private readonly mentioned = new Set<string>();
  private readonly setFirst = new Set<string>();

  constructor(private readonly parent?: Frame) {}

  read(name: string): void {
    this.mentioned.add(name);
    this.readWithin(name);
  }

  write(name: string): void {
    if (!this.mentioned.has(name) && this.conditions === 0) this.setFirst.add(name);
    this.mentioned.add(name);
  }

  /** Whether the name is undefined until it is set here, even if the context has it. */
  hides(name: string): boolean {
    return this.setFirst.has(name) && !this.parent?.knows(name);
  }

  private readWithin(name: string): void {
    this.reads.add(name);
    this.parent?.readWithin(name);
  }

  private knows(name: string): boolean {
    return this.mentioned.has(name) || (this.parent?.knows(name) ?? false);
  }
}
