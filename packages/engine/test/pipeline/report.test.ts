import { Report } from "../../src/session/report";

test.each(["hunter2-token\r", "\u001b[1mhunter2-token", "hunter2\u0007-token"])(
  "a secret with a control code in it, %j, is masked whether or not the code comes back",
  (secret) => {
    const report = new Report();
    report.redactor.add(secret);
    expect(report.clean(`no login with ${secret}`)).toBe("no login with [secret]");
    expect(report.clean("no login with hunter2-token")).toBe("no login with [secret]");
  },
);
