import { z } from "zod";
import { declarationOf } from "#runtime/client/declaration.js";
import { methodsFor } from "#runtime/client/methods.js";
import { advertisedSettings } from "#runtime/client/support.js";
import { sdkPlugin } from "#runtime/sdk/plugin.js";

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
      sdkPlugin(extension, {
        handlers: { get: () => ({ servedBy: name }) },
        ...options,
      }),
    client: (client, settings) => methodsFor({ extension, client, settings }),
    declaration: (settings) => declarationOf(extension, settings),
    settings: (client) => advertisedSettings({ extension, client }),
  };
}
