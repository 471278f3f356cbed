import { join } from "node:path";
import { testCases } from "../support/cases.js";
import { repository } from "../support/folders.js";

testCases(join(repository, "test/sources/fixtures/zod"));
