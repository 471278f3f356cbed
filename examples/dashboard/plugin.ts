import type { UiContext, UiPlugin } from "#generated/ui/server.js";
import { z } from "zod";
import { bundlePage } from "../../kits/ui/bundle.js";
import {
  apps,
  appTool,
  rendersApps,
  type AppToolResult,
} from "../../kits/ui/server.js";
import { formatDollars, Region, Report, buildReport } from "./sales.js";

const Query = z.object({ region: Region.default("Americas") });

function answerSales(
  { region }: z.infer<typeof Query>,
  context: UiContext,
): AppToolResult<Report> {
  const report = buildReport(region);
  const summary = `${region}: ${formatDollars(report.revenue)} from ${report.orders} orders.`;
  const months = report.months.map(
    ({ name, revenue }) => `${name}: ${formatDollars(revenue)}`,
  );
  const text = [summary, ...(rendersApps(context) ? [] : months)].join("\n");
  return { content: [{ type: "text", text }], structuredContent: report };
}

const shared = {
  inputSchema: Query,
  outputSchema: Report,
  annotations: { readOnlyHint: true },
};
const show = appTool(
  "show_sales",
  {
    ...shared,
    description: "Shows a year of sales in one region.",
    visibility: ["model"],
    page: {
      uri: "ui://sales/dashboard",
      title: "Sales dashboard",
      prefersBorder: true,
      html: () =>
        bundlePage(
          new URL("page/index.html", import.meta.url),
          new URL("page/view.ts", import.meta.url),
        ),
    },
  },
  answerSales,
);
const load = appTool(
  "load_sales",
  {
    ...shared,
    description: "Gives the dashboard another region.",
    visibility: ["app"],
  },
  answerSales,
);

/** A tool for the model that opens a dashboard, and one that only the dashboard calls. The page imports their type. */
export const tools = [show, load];

export function dashboard(): UiPlugin {
  return apps({ tools });
}
