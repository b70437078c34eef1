import type { Guard } from "./guard";

/** `protect` is stored with the entry, so it holds after the code is gone. */
export const protectGuard: Guard = (_deletions, { removals }) =>
  [...removals].flatMap(([about, { perform }]) =>
    about.deletion.protect && perform
      ? [
          {
            about,
            reason:
              "It is protected, so it can't be deleted. Declare it with protect: false and run up first, or drop it from the stack with the command forget.",
          },
        ]
      : [],
  );
