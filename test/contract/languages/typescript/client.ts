// The contract's client in TypeScript. ../../README.md describes its commands.
import { createInterface } from "node:readline";
import {
  Client,
  ProtocolError,
  StreamableHTTPClientTransport,
} from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import {
  baseClient,
  baseDeclaration,
  baseOn,
} from "./generated/base/client.js";
import {
  contractClient,
  contractDeclaration,
  contractListen,
  contractNotify,
  contractSupport,
  isExtensionError,
  withExtensions,
} from "./generated/contract/client.js";
import {
  rivalClient,
  rivalDeclaration,
  rivalListen,
} from "./generated/rival/client.js";

type Connect = { legacy: boolean } & (
  | { url: string; headers: Record<string, string> }
  | { command: [string, ...string[]] }
);

/** The driver has checked the params against the schemas, so they fit whichever function the method names. */
type Call = {
  connection: number;
  extension: string;
  method: string;
  params: never;
};

type Command = { id: number } & (
  { connect: Connect } | { cancel: true } | Call
);

const clients = new Map<number, Client>();
const subscriptions = new Map<number, { close(): Promise<void> }>();

const declaration = contractDeclaration(
  { locale: "en" },
  {
    "com.example/contract.choose": ({ options }) => ({
      choice: options.at(-1) ?? "",
    }),
  },
);

function write(id: number, line: object): void {
  console.log(JSON.stringify({ id, ...line }));
}

async function connect(id: number, to: Connect) {
  const client = new Client(
    { name: "contract", version: "1.0.0" },
    {
      extensions: [baseDeclaration(), declaration, rivalDeclaration()],
      ...(!to.legacy && { versionNegotiation: { mode: "auto" } }),
    },
  );
  baseOn(client, "rang", (params) => {
    const method = "notifications/com.example/contract-base.rang";
    write(id, { notification: { method, params } });
  });
  await client.connect(
    "url" in to
      ? new StreamableHTTPClientTransport(new URL(to.url), {
          requestInit: { headers: to.headers },
        })
      : new StdioClientTransport({
          command: to.command[0],
          args: to.command.slice(1),
        }),
  );
  clients.set(id, client);
  return contractSupport(client);
}

async function relay(id: number, notifications: AsyncIterable<object>) {
  for await (const notification of notifications) write(id, { notification });
}

async function call(
  id: number,
  { connection, extension, method, params }: Call,
) {
  const client = clients.get(connection);
  if (!client) throw new Error(`There is no connection ${connection}`);
  const contract = contractClient(client);
  switch (method) {
    case "com.example/contract.put":
      return contract.put(params);
    case "com.example/contract.get":
      return contract.get(params);
    case "com.example/contract.list":
      return contract.listIds(params);
    case "com.example/contract.echo":
      return contract.echo(params);
    case "com.example/contract.describe":
      return contract.describe(params);
    case "com.example/contract.fail":
      return contract.fail(params);
    case "com.example/contract.flood":
      return contract.flood(params);
    case "com.example/contract.identify":
      return (
        extension === "rival" ? rivalClient(client) : contract
      ).identify();
    case "com.example/contract-base.ring":
      return baseClient(client).ring(params);
    case "notifications/com.example/contract.poked":
      await contractNotify(client, "poke", params);
      return {};
    case "com.example/contract.count": {
      const stream = contract.count.stream(params);
      await relay(id, stream);
      return stream.result;
    }
    case "subscriptions/listen": {
      const listen = extension === "rival" ? rivalListen : contractListen;
      const subscription = await (listen as typeof contractListen)(
        client,
        params["notifications"],
      );
      subscriptions.set(id, subscription);
      write(id, { acknowledged: subscription.filter });
      await relay(id, subscription);
      return {};
    }
    default:
      return withExtensions(client, [declaration]).call(
        method as "tools/call",
        params,
      );
  }
}

async function carryOut(command: Command): Promise<void> {
  const { id } = command;
  try {
    if ("cancel" in command) await subscriptions.get(id)?.close();
    else if ("connect" in command)
      write(id, { result: await connect(id, command.connect) });
    else write(id, { result: await call(id, command) });
  } catch (thrown) {
    const error = isExtensionError(thrown, "disconnected")
      ? thrown.cause
      : thrown instanceof ProtocolError && thrown;
    if (error) {
      const { code, message, data } = error as ProtocolError;
      write(id, { error: { code, message, data } });
    } else write(id, { failure: String(thrown) });
  }
}

for await (const line of createInterface({ input: process.stdin }))
  void carryOut(JSON.parse(line) as Command);
await Promise.all([...clients.values()].map((client) => client.close()));
