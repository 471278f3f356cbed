import { z } from "zod";
import { createDeclaration } from "#runtime/client/declaration.js";
import { bindMethods } from "#runtime/client/methods.js";
import { readServerSettings } from "#runtime/client/support.js";
import { createSdkPlugin } from "#runtime/sdk/plugin.js";

export const GET = "demo/get";
export const ANY = { schema: z.unknown() };

/** The tables of a small extension, bound as generated code binds them. Its method `get` answers with the extension's name. */
export function defineExtension(name, { get = {}, ...more } = {}) {
  const extension = {
    id: `com.example/${name}`,
    methods: {
      get: {
        method: GET,
        from: ["client"],
        results: { complete: ANY },
        clientMustDeclare: more.clientMustDeclare ?? true,
        ...get,
      },
    },
    notifications: {},
    ...more,
  };
  return {
    id: extension.id,
    extension,
    plugin: (options = {}) =>
      createSdkPlugin(extension, {
        handlers: { get: () => ({ servedBy: name }) },
        ...options,
      }),
    client: (client, settings) => bindMethods({ extension, client, settings }),
    declaration: (settings) => createDeclaration(extension, settings),
    settings: (client) => readServerSettings({ extension, client }),
  };
}
