// Loads one file in a process of its own, and prints what was said and what it cost.
import { createReport } from "../../generator/diagnostics/report.js";
import { createReader, readDocument } from "../../generator/load/reader.js";

const report = createReport();
const before = process.cpuUsage();
readDocument(createReader(".", report), process.argv[2]);
const { user, system } = process.cpuUsage(before);
console.log(
  JSON.stringify({
    diagnostics: report.diagnostics,
    seconds: (user + system) / 1e6,
    mebibytes: process.resourceUsage().maxRSS / 1024,
  }),
);
