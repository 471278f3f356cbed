package main

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"iter"
	"net/http"
	"os"
	"os/exec"
	"reflect"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"example.com/app/generated/base/basemcp"
	"example.com/app/generated/contract"
	"example.com/app/generated/contract/contractmcp"
	"example.com/app/generated/core"
	"example.com/app/generated/mcpext"
	"example.com/app/generated/mcpext/wire"
	"example.com/app/generated/rival/rivalmcp"
)

type command struct {
	ID      int
	Connect *struct {
		URL     string
		Headers map[string]string
		Command []string
		Legacy  bool
	}
	Connection        int
	Extension, Method string
	Params            wire.Object
	Cancel            bool
}

var (
	output   sync.Mutex
	sessions sync.Map
)

func (c *command) write(key string, value any) {
	output.Lock()
	defer output.Unlock()
	must(json.NewEncoder(os.Stdout).Encode(map[string]any{"id": c.ID, key: value}))
}

func relay() error {
	cancels := map[int]context.CancelFunc{}
	for input := json.NewDecoder(os.Stdin); ; {
		next := new(command)
		if err := input.Decode(next); err == io.EOF {
			for _, session := range sessions.Range {
				_ = session.(*mcpext.Session).Close()
			}
			return nil
		} else if err != nil {
			return err
		}
		if next.Cancel {
			cancels[next.ID]()
			continue
		}
		ctx, cancel := context.WithCancel(context.Background())
		cancels[next.ID] = cancel
		go func() {
			var refusal *jsonrpc.Error
			if result, err := next.run(ctx); errors.As(err, &refusal) {
				next.write("error", refusal)
			} else if err != nil {
				next.write("failure", err.Error())
			} else {
				next.write("result", result)
			}
		}()
	}
}

type withHeaders map[string]string

func (headers withHeaders) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	for name, value := range headers {
		request.Header.Set(name, value)
	}
	return http.DefaultTransport.RoundTrip(request)
}

func (c *command) connect(ctx context.Context) (any, error) {
	to := c.Connect
	var transport mcp.Transport = &mcp.StreamableClientTransport{Endpoint: to.URL, HTTPClient: &http.Client{Transport: withHeaders(to.Headers)}}
	if to.URL == "" {
		transport = &mcp.CommandTransport{Command: exec.Command(to.Command[0], to.Command[1:]...)}
	}
	var options mcp.ClientSessionOptions
	if to.Legacy {
		options.ProtocolVersion = "2025-11-25"
	}
	client := mcpext.NewClient(&mcp.Implementation{Name: "contract", Version: "1.0.0"}, nil,
		basemcp.Declare(nil), rivalmcp.Declare(nil), contractmcp.Declare(&contract.ClientSettings{Locale: "en"}))
	session, err := client.Connect(ctx, transport, &options)
	if err != nil {
		return nil, err
	}
	sessions.Store(c.ID, session)
	heard := basemcp.NewClient(session).Notifications(context.Background())
	go forward(c, heard.All())
	return contractmcp.NewClient(session).ServerSettings()
}

func forward[N interface{ Method() string }](c *command, all iter.Seq2[N, error]) error {
	for notification, err := range all {
		if err != nil {
			return err
		}
		params := reflect.ValueOf(notification).FieldByName("Params").Interface()
		c.write("notification", map[string]any{"method": notification.Method(), "params": params})
	}
	return nil
}

func decode[P any](params wire.Object) *P {
	typed := new(P)
	must(wire.Unmarshal(params.JSON(), typed))
	return typed
}

func call[P, R any](ctx context.Context, c *command, send func(context.Context, *P) (R, error)) (any, error) {
	return send(ctx, decode[P](c.Params))
}

func listen[F any, N interface{ Method() string }](ctx context.Context, c *command, open func(context.Context, *F) (*mcpext.Subscription[F, N], error)) (any, error) {
	subscription, err := open(ctx, decode[F](c.Params.Object("notifications")))
	if err != nil {
		return nil, err
	}
	c.write("acknowledged", subscription.Filter)
	return struct{}{}, forward(c, subscription.All())
}

func (c *command) run(ctx context.Context) (any, error) {
	if c.Connect != nil {
		return c.connect(ctx)
	}
	found, _ := sessions.Load(c.Connection)
	session := found.(*mcpext.Session)
	own, other := contractmcp.NewClient(session), rivalmcp.NewClient(session)
	if meta := c.Params.Object("_meta"); meta != nil {
		ctx = mcpext.WithMeta(ctx, *decode[map[string]json.RawMessage](meta))
	}
	name, _ := c.Params.Text("name")
	switch c.Method[strings.LastIndex(c.Method, ".")+1:] {
	case "put":
		return call(ctx, c, own.Put)
	case "get":
		return call(ctx, c, own.Get)
	case "list":
		return call(ctx, c, own.ListIDs)
	case "count":
		stream := own.CountStream(ctx, decode[contract.CountParams](c.Params))
		if err := forward(c, stream.All()); err != nil {
			return nil, err
		}
		return stream.Result()
	case "echo":
		return call(ctx, c, own.Echo)
	case "describe":
		return own.Describe(ctx)
	case "fail":
		return call(ctx, c, own.Fail)
	case "flood":
		return call(ctx, c, own.Flood)
	case "identify":
		if c.Extension == "rival" {
			return other.Identify(ctx)
		}
		return own.Identify(ctx)
	case "ring":
		return call(ctx, c, basemcp.NewClient(session).Ring)
	case "poked":
		return struct{}{}, own.NotifyPoke(ctx, decode[contract.GetParams](c.Params))
	case "subscriptions/listen":
		if c.Extension == "rival" {
			return listen(ctx, c, other.Listen)
		}
		return listen(ctx, c, own.Listen)
	case "tools/call":
		params := &core.CallToolRequestParams{Name: name, Arguments: c.Params.Object("arguments")}
		return own.ToolsCall(ctx, params, decode[contract.Ticket](c.Params.Pick("ticket")))
	case "prompts/get":
		return own.PromptsGet(ctx, &core.GetPromptRequestParams{Name: name})
	case "tools/list":
		return mcpext.Call[core.ListToolsResult](ctx, session, c.Method, c.Params)
	case "resources/list":
		return mcpext.Call[core.ListResourcesResult](ctx, session, c.Method, c.Params)
	case "prompts/list":
		return mcpext.Call[core.ListPromptsResult](ctx, session, c.Method, c.Params)
	}
	return mcpext.Call[core.ReadResourceResult](ctx, session, c.Method, c.Params)
}
