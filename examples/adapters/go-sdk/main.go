//lint:file-ignore SA1019 The specification still has what the SDK marks as deprecated.

// The command is an adapter for `mcp-extgen verify`, over the types of the official Go SDK.
// Run it in a module that requires the SDK, at the version that you want to check.
package main

import (
	"encoding/json"
	"io"
	"log"
	"os"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

type answer struct {
	Unknown bool  `json:"unknown,omitempty"`
	Valid   *bool `json:"valid,omitempty"`
	Value   any   `json:"value,omitempty"`
}

func roundTrip[T any](value []byte) answer {
	decoded := new(T)
	valid := json.Unmarshal(value, decoded) == nil
	if !valid {
		return answer{Valid: &valid}
	}
	return answer{Valid: &valid, Value: decoded}
}

// types has the SDK's type for each definition that it has one for.
var types = map[string]func([]byte) answer{
	"Annotations":                       roundTrip[mcp.Annotations],
	"CallToolRequestParams":             roundTrip[mcp.CallToolParamsRaw],
	"CallToolResult":                    roundTrip[mcp.CallToolResult],
	"CancelledNotificationParams":       roundTrip[mcp.CancelledParams],
	"ClientCapabilities":                roundTrip[mcp.ClientCapabilities],
	"CompleteRequestParams":             roundTrip[mcp.CompleteParams],
	"CompleteResult":                    roundTrip[mcp.CompleteResult],
	"CreateMessageRequestParams":        roundTrip[mcp.CreateMessageWithToolsParams],
	"CreateMessageResult":               roundTrip[mcp.CreateMessageWithToolsResult],
	"DiscoverResult":                    roundTrip[mcp.DiscoverResult],
	"ElicitRequestParams":               roundTrip[mcp.ElicitParams],
	"ElicitResult":                      roundTrip[mcp.ElicitResult],
	"GetPromptRequestParams":            roundTrip[mcp.GetPromptParams],
	"GetPromptResult":                   roundTrip[mcp.GetPromptResult],
	"Icon":                              roundTrip[mcp.Icon],
	"Implementation":                    roundTrip[mcp.Implementation],
	"ListPromptsResult":                 roundTrip[mcp.ListPromptsResult],
	"ListResourceTemplatesResult":       roundTrip[mcp.ListResourceTemplatesResult],
	"ListResourcesResult":               roundTrip[mcp.ListResourcesResult],
	"ListRootsResult":                   roundTrip[mcp.ListRootsResult],
	"ListToolsResult":                   roundTrip[mcp.ListToolsResult],
	"LoggingMessageNotificationParams":  roundTrip[mcp.LoggingMessageParams],
	"ModelHint":                         roundTrip[mcp.ModelHint],
	"ModelPreferences":                  roundTrip[mcp.ModelPreferences],
	"ProgressNotificationParams":        roundTrip[mcp.ProgressNotificationParams],
	"Prompt":                            roundTrip[mcp.Prompt],
	"PromptArgument":                    roundTrip[mcp.PromptArgument],
	"PromptMessage":                     roundTrip[mcp.PromptMessage],
	"ReadResourceRequestParams":         roundTrip[mcp.ReadResourceParams],
	"ReadResourceResult":                roundTrip[mcp.ReadResourceResult],
	"Resource":                          roundTrip[mcp.Resource],
	"ResourceTemplate":                  roundTrip[mcp.ResourceTemplate],
	"ResourceUpdatedNotificationParams": roundTrip[mcp.ResourceUpdatedNotificationParams],
	"Root":                              roundTrip[mcp.Root],
	"SamplingMessage":                   roundTrip[mcp.SamplingMessageV2],
	"ServerCapabilities":                roundTrip[mcp.ServerCapabilities],
	"SubscriptionFilter":                roundTrip[mcp.NotificationSubscriptions],
	"SubscriptionsAcknowledgedNotificationParams": roundTrip[mcp.SubscriptionsAcknowledgedParams],
	"SubscriptionsListenRequestParams":            roundTrip[mcp.SubscriptionsListenParams],
	"SubscriptionsListenResult":                   roundTrip[mcp.SubscriptionsListenResult],
	"Tool":                                        roundTrip[mcp.Tool],
	"ToolAnnotations":                             roundTrip[mcp.ToolAnnotations],
	"ToolChoice":                                  roundTrip[mcp.ToolChoice],
}

func main() {
	input, output := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout)
	for {
		var asked struct {
			Definition string
			Value      json.RawMessage
		}
		if err := input.Decode(&asked); err == io.EOF {
			return
		} else if err != nil {
			log.Fatal(err)
		}
		reply := answer{Unknown: true}
		if ask, ok := types[asked.Definition]; ok {
			reply = ask(asked.Value)
		}
		if err := output.Encode(reply); err != nil {
			log.Fatal(err)
		}
	}
}
