import { join } from "node:path";
import { McpServer } from "@modelcontextprotocol/server";
import { describe, expect, test } from "vitest";
import { createFetchHandler } from "#generated/ui/server.js";
import { bundlePage } from "../../kits/ui/bundle.js";
import { apps } from "../../kits/ui/server.js";
import { INFO, start } from "../runtime/wire.js";
import { scratch } from "../support/folders.js";

const uri = "ui://test/page";

function bundle(files) {
  const folder = scratch({
    "page.html": "<body></body>",
    "page.tsx": "",
    ...files,
  });
  return bundlePage(join(folder, "page.html"), join(folder, "page.tsx"));
}

const JSX = {
  "node_modules/react/jsx-runtime.js": "export const jsx = console.log;",
};

describe("bundlePage", () => {
  test.for([
    [
      { "page.html": '\uFEFF<body>\r\n  <img src="/assets/a.png">' },
      /page\.html:2:3: "\/assets\/a.png" cannot be loaded.*Import the file/,
    ],
    [
      {
        "page.tsx": 'import "./a.css"',
        "a.css": "\np { background: url(/assets/a.png) }",
      },
      /a\.css:2:\d+: .*"\/assets\/a.png" cannot be loaded.*Import the file/,
    ],
    [
      { "page.tsx": 'import "./a.css"', "a.css": '@import "/assets/b.css";' },
      /a\.css:1:\d+: .*"\/assets\/b.css" cannot be loaded/,
    ],
    [
      {
        ...JSX,
        "page.tsx": '\nconsole.log(<img alt="" src="/assets/a.png" />)',
      },
      /page\.tsx:2:13: "\/assets\/a.png" cannot be loaded/,
    ],
    [
      { "page.tsx": 'console.log(new URL("./a.png", import.meta.url))' },
      /page\.tsx:1:13: ".\/a.png" cannot be loaded/,
    ],
  ])(
    "names the file, place and cure of a relative link: %#",
    async ([files, message]) => {
      await expect(bundle(files)).rejects.toThrow(message);
    },
  );

  test("passes over a link in a comment of the script", async () => {
    const script =
      '// <img src="/old.png" />\nconsole.log(<img src="https://a.example/a.png" />)';
    expect(await bundle({ ...JSX, "page.tsx": script })).toContain("a.example");
  });

  describe("keeps the server's code out of a page", () => {
    const server = {
      "tsconfig.json": { compilerOptions: { verbatimModuleSyntax: true } },
      "ui/kit/server.ts": "export const appTool = console.log;",
      "tools.ts":
        'import { appTool } from "./ui/kit/server.js";\nexport const tools = appTool("SECRET");',
    };
    const bundleWith = (names) =>
      bundle({
        ...server,
        "page.tsx": `import ${names} from "./tools.js"; let a: typeof tools;`,
      });

    test("that imports its types", async () => {
      expect(await bundleWith("type { tools }")).not.toContain("SECRET");
    });

    test.for(["{ tools }", "{ type tools }"])(
      "that imports %s, by refusing it",
      async (names) => {
        await expect(bundleWith(names)).rejects.toThrow(
          /tools\.ts:1:\d+: .*server code.*import type/,
        );
      },
    );
  });
});

describe("a page's links", () => {
  const csp = {
    resourceDomains: [
      "https://*.cdn.example",
      "http://127.0.0.1:*",
      "https://b.example:443/",
    ],
    frameDomains: ["https://frame.example"],
    baseUriDomains: ["https://a.cdn.example"],
  };
  const mount = (html) =>
    createFetchHandler(() => new McpServer(INFO), {
      plugins: [apps({ pages: [{ uri, html, csp }] })],
      onerror() {},
    }).ready;

  test.for([
    '<script type="module" crossorigin src="/assets/a"></script>',
    "<LINK REL=Stylesheet HREF=/assets/a>",
    '<img srcset="data:image/png;base64,AA 1x, /assets/a 2x">',
    '<video poster="/assets/a"></video>',
    '<svg><use href="/assets/a"/></svg>',
    '<p style="background: url(&quot;/assets/a&quot;)">',
    "<style>@import '/assets/a';</style>",
    '<template></template><iframe src="/assets/a"></iframe>',
  ])("stop the server if one is relative: %s", async (html) => {
    await expect(mount(`\n${html}`)).rejects.toThrow(
      /The page ui:\/\/test\/page:2:\d+: "\/assets\/a" cannot be loaded/,
    );
  });

  test.for([
    ['<img src="https://cdn.example/a">', "https://cdn.example", "resource"],
    ['<img src="http://b.example/a">', "http://b.example", "resource"],
    [
      '<img src="https://b.example:8443/a">',
      "https://b.example:8443",
      "resource",
    ],
    [
      '<script src="//frame.example/a"></script>',
      "https://frame.example",
      "resource",
    ],
    [
      "<style>p { background: url(https://c.example/a) }</style>",
      "https://c.example",
      "resource",
    ],
    ['<iframe src="https://b.example"></iframe>', "https://b.example", "frame"],
    ['<base href="https://b.example">', "https://b.example", "baseUri"],
  ])(
    "stop the server if an origin is not declared: %s",
    async ([html, origin, list]) => {
      await expect(mount(html)).rejects.toThrow(
        `Add "${origin}" to the page's csp.${list}Domains.`,
      );
    },
  );

  test.for([
    '<script src="https://a.b.cdn.example/a.js"></script><img src="https://B.example/a">',
    '<img src="http://127.0.0.1:5173/a"><iframe src="https://frame.example/a"></iframe>',
    '<base href="https://a.cdn.example/app/"><script src="/assets/a.js"></script>',
    '<img src=""><svg><use href="#icon"/></svg><iframe src="about:blank"></iframe>',
    '<link rel="icon" href="/a.ico"><a href="/about">About</a>',
    '<!-- <img src="/a"> --><script>"<img src=/a>"</script><textarea><img src=/a></textarea>',
    '<template><img src="{{url}}"></template><noscript><img src="/a"></noscript>',
    '<style>/* url(/a) */ p::after { content: "url(/a)"; fill: url(#paint) }</style>',
    `<style>p { background: url("data:image/svg+xml,<svg fill='url(a)'/>") }</style>`,
    "<style>@namespace svg url(http://www.w3.org/2000/svg);</style>",
  ])("are allowed if they work or load nothing: %s", async (html) => {
    await expect(mount(html)).resolves.toBeUndefined();
  });

  test("to embedded images are declared, since the Inspector blocks them otherwise", async () => {
    const html = '<img src="data:image/png;base64,AA">';
    const { client } = await start("stdio", {
      plugins: [apps({ pages: [{ uri, html, csp }] })],
    });
    const [listed] = (await client.listResources()).resources;
    const [read] = (await client.readResource({ uri })).contents;
    const declared = {
      ...csp,
      resourceDomains: [...csp.resourceDomains, "data:"],
    };
    expect([listed._meta.ui.csp, read._meta.ui.csp]).toEqual([
      declared,
      declared,
    ]);
  });
});
