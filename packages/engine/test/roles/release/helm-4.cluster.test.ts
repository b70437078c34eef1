import { useHelm } from "@test-support/stacks";
import "./moving-releases";
import "./rendering";
import "./takeover";

beforeAll(() => useHelm(4), 600_000);
