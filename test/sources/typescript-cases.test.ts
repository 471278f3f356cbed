import { join } from "node:path";
import { testCases } from "../support/cases.js";

testCases(join(import.meta.dirname, "fixtures/typescript"));
