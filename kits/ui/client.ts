export {
  typedTools,
  type ToolInput,
  type ToolOutput,
  type ToolResult,
  type TypedTools,
} from "#runtime/tools.js";
