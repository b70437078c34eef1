import { stripVTControlCharacters } from "node:util";
import truncate from "cli-truncate";
import { createLogUpdate } from "log-update";

const FRAMES = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
const MAX_ROWS = 12;

/** What one drawing has to work with. */
export interface Frame {
  columns: number;
  /** How many rows there are, beside the last few that sum up. */
  room: number;
  spinner: string;
}

/** A few lines at the bottom of a terminal, redrawn ten times a second. */
export class LiveScreen {
  private readonly screen: ReturnType<typeof createLogUpdate>;
  private readonly timer: NodeJS.Timeout;
  private drawn: string[] = [];
  private frame = 0;

  constructor(
    private readonly stream: NodeJS.WriteStream,
    private readonly render: (frame: Frame) => string[],
  ) {
    // The cursor stays visible: a run that is killed can't bring it back.
    this.screen = createLogUpdate(stream, { showCursor: true });
    this.timer = setInterval(() => this.draw(), 100).unref();
    stream.on("resize", this.resized);
  }

  /** Prints something that stays, above what is being redrawn. */
  print(text: string): void {
    this.erase();
    this.stream.write(`${text}\n`);
  }

  stop(): void {
    clearInterval(this.timer);
    this.stream.off("resize", this.resized);
    this.erase();
  }

  private erase(): void {
    // The terminal has echoed a ^C where the cursor is.
    this.stream.cursorTo(0);
    this.screen.clear();
    this.drawn = [];
  }

  /** A terminal that has become narrower has wrapped what we drew onto more rows than we wrote. */
  private readonly resized = (): void => {
    const rows = this.drawn.reduce(
      (sum, line) => sum + Math.max(1, Math.ceil(stripVTControlCharacters(line).length / this.stream.columns)),
      0,
    );
    this.screen.done();
    this.stream.moveCursor(0, -rows);
    this.stream.clearScreenDown();
    this.drawn = [];
  };

  private draw(): void {
    const columns = this.stream.columns || 80;
    const room = Math.max(1, Math.min(MAX_ROWS, (this.stream.rows || 24) - 5));
    const spinner = FRAMES[this.frame++ % FRAMES.length]!;
    this.drawn = this.render({ columns, room, spinner }).map((line) => truncate(line, columns - 1));
    this.screen(this.drawn.join("\n"));
  }
}
