import { useHelm } from "@test-support/stacks";
import "./blank-values";
import "./moving-releases";
import "./rendering";
import "./takeover";

beforeAll(() => useHelm(3), 600_000);
