import {
  App,
  applyDocumentTheme,
  applyHostStyleVariables,
} from "@modelcontextprotocol/ext-apps";
import { pageTools, type ToolResult } from "../../../kits/ui/page.js";
import { create, find } from "../dom.js";
import type { tools } from "../plugin.js";
import { formatDollars, Region, type Report } from "../sales.js";

const app = new App({ name: "Sales dashboard", version: "1.0.0" });
const server = pageTools<typeof tools>(app);

function showProblem(text: string): void {
  find("[role=alert]").textContent = text;
}

function showResult({
  content,
  structuredContent,
  isError,
}: ToolResult<typeof tools>): void {
  const texts = content.flatMap((block) =>
    block.type === "text" ? block.text : [],
  );
  showProblem(isError ? texts.join(" ") : "");
  if (!isError) showReport(structuredContent);
}

function showReport({ region, revenue, orders, months }: Report): void {
  const best = months.reduce((a, b) => (b.revenue > a.revenue ? b : a));
  find("h1").textContent = `Sales in ${region}`;
  find("#revenue").textContent = formatDollars(revenue);
  find("#orders").textContent = orders.toLocaleString("en");
  find("#best").textContent = best.name;
  for (const button of find("nav").children)
    button.ariaPressed = String(button.textContent === region);
  const bars = months.map(({ name, revenue }) => {
    const bar = create(
      "li",
      `$${Math.round(revenue / 1000)}k`,
      create("div"),
      name,
    );
    bar.style.setProperty("--share", String(revenue / best.revenue));
    return bar;
  });
  find("ol").replaceChildren(...bars);
}

function followHost(): void {
  const { theme, styles } = app.getHostContext() ?? {};
  if (theme) applyDocumentTheme(theme);
  if (styles?.variables) applyHostStyleVariables(styles.variables);
}

for (const region of Region.options) {
  const button = create("button", region);
  button.onclick = () =>
    server
      .call("load_sales", { region })
      .then(showResult)
      .catch((error: unknown) => showProblem(String(error)));
  find("nav").append(button);
}

// The host may send these as soon as the handshake ends.
server.onResult("show_sales", showResult);
app.addEventListener("toolcancelled", ({ reason }) =>
  showProblem(reason ?? "The call was cancelled."),
);
app.addEventListener("hostcontextchanged", followHost);
await app.connect();
followHost();
