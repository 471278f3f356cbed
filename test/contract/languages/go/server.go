package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"example.com/app/generated/base"
	"example.com/app/generated/base/basemcp"
	"example.com/app/generated/channel"
	"example.com/app/generated/channel/channelmcp"
	"example.com/app/generated/contract"
	"example.com/app/generated/contract/contractmcp"
	"example.com/app/generated/mcpext"
	"example.com/app/generated/rival"
	"example.com/app/generated/rival/rivalmcp"
)

var errLocked = &contractmcp.LockedError{Data: contract.Lock{Holder: "ada"}}

type store struct {
	server *contractmcp.Server
	lock   sync.Mutex
	texts  map[string]string
	// Notifications are sent beside the handlers, so a flood holds them back to be sure of outrunning the client.
	sending sync.RWMutex
}

func (s *store) Put(_ context.Context, params *contract.PutParams) (*contract.PutResult, error) {
	if params.ID == "locked" {
		return nil, errLocked
	}
	s.lock.Lock()
	defer s.lock.Unlock()
	_, existed := s.texts[params.ID]
	s.texts[params.ID] = params.Text
	return &contract.PutResult{Created: !existed}, s.server.PublishChanged(&contract.Entry{ID: params.ID, Text: params.Text})
}

func (s *store) Get(_ context.Context, params *contract.GetParams) (contract.GetOutcome, error) {
	switch params.ID {
	case "later":
		return &contract.PendingResult{RetryMs: 50}, nil
	case "elsewhere":
		return &contract.MovedResult{MovedResult: base.MovedResult{To: "attic"}}, nil
	}
	s.lock.Lock()
	defer s.lock.Unlock()
	if text, ok := s.texts[params.ID]; ok {
		return &contract.GetResult{Text: &text}, nil
	}
	return &contract.GetResult{}, nil
}

func (s *store) ListIDs(_ context.Context, params *contract.ListParams) (*contract.ListResult, error) {
	s.lock.Lock()
	defer s.lock.Unlock()
	ids := slices.DeleteFunc(slices.Sorted(maps.Keys(s.texts)), func(id string) bool {
		return !strings.HasPrefix(id, params.Prefix) || (params.Cursor != nil && id <= *params.Cursor)
	})
	if len(ids) > 2 {
		return &contract.ListResult{IDs: ids[:2], NextCursor: &ids[1]}, nil
	}
	return &contract.ListResult{IDs: ids}, nil
}

func (*store) Count(_ context.Context, params *contract.CountParams, stream contractmcp.CountStream) (*contract.CountResult, error) {
	for number := range params.To {
		if err := stream.Counted(&contract.Counted{Number: number + 1}); err != nil {
			return nil, err
		}
	}
	return &contract.CountResult{Total: params.To}, nil
}

func (*store) Purge(context.Context) (*contract.CountResult, error) {
	return nil, mcpext.NotImplemented("purge")
}

func (*store) Echo(_ context.Context, params *contract.EchoParams) (*contract.EchoResult, error) {
	return &contract.EchoResult{Drawing: params.Drawing, Scale: params.Drawing.GetScale()}, nil
}

func (*store) Describe(ctx context.Context) (*contract.DescribeResult, error) {
	request := mcpext.RequestFrom(ctx)
	result := &contract.DescribeResult{Negotiated: contractmcp.Negotiated(ctx), Legacy: request.Legacy}
	if request.Caller != nil {
		result.Caller = &request.Caller.UserID
	}
	if settings := contractmcp.ClientSettings(ctx); settings != nil {
		result.Locale = &settings.Locale
	}
	label, err := contractmcp.RequestMetaLabel.Get(request)
	if label != nil {
		result.Label = &label.Text
	}
	return result, errors.Join(err, contractmcp.ResultMetaLabel.Set(result, contract.Label{Text: "described"}))
}

func (*store) Fail(_ context.Context, params *contract.FailParams) (*contract.CountResult, error) {
	if params.How == contract.FailParamsHowThrow {
		panic("secret")
	}
	return &contract.CountResult{Total: -1}, nil
}

func (s *store) Flood(_ context.Context, params *contract.FloodParams) (*contract.CountResult, error) {
	const total = 20_000
	s.sending.Lock()
	defer s.sending.Unlock()
	for range total {
		must(s.server.PublishChanged(&contract.Entry{ID: params.ID, Text: "flood"}))
	}
	return &contract.CountResult{Total: total}, nil
}

func (*store) Identify(context.Context) (*contract.IdentifyResult, error) {
	return &contract.IdentifyResult{}, nil
}

func (s *store) OnPoke(_ context.Context, params *contract.GetParams) error {
	return s.server.PublishChanged(&contract.Entry{ID: params.ID, Text: "poked"})
}

func (*store) Matches(_ context.Context, filter *contract.Filter, notification contractmcp.Notification) bool {
	return slices.Contains(filter.EntryIDs, notification.(contractmcp.ChangedNotification).Params.ID)
}

func accept(ctx context.Context, filter *contract.Filter) (*contract.Filter, error) {
	caller := mcpext.RequestFrom(ctx).Caller
	return &contract.Filter{EntryIDs: slices.DeleteFunc(filter.EntryIDs, func(id string) bool {
		return strings.HasPrefix(id, "private") && (caller == nil || id != "private-"+caller.UserID)
	})}, nil
}

func findSettings(ctx context.Context) *contract.ServerSettings {
	settings := &contract.ServerSettings{Counting: true}
	if client := contractmcp.ClientSettings(ctx); client != nil {
		settings.Locale = &client.Locale
	}
	return settings
}

type bells struct{ server *basemcp.Server }

func (b *bells) Ring(ctx context.Context, params *base.Bell) (base.RingOutcome, error) {
	if params.Bell == "elsewhere" {
		return &base.MovedResult{To: "attic"}, nil
	}
	if mcpext.RequestFrom(ctx).Legacy {
		return &base.RingResult{}, b.server.NotifyRang(ctx, &base.Bell{Bell: params.Bell})
	}
	return &base.RingResult{TTLMs: pointTo[int64](500)}, nil
}

type greeter struct{}

func (greeter) Identify(context.Context) (*rival.IdentifyResult, error) {
	return &rival.IdentifyResult{}, nil
}

func (greeter) Matches(context.Context, *rival.Filter, rivalmcp.Notification) bool { return true }

func welcome(_ context.Context, _ *rival.Filter, to rivalmcp.Subscriber) error {
	return to.Greeted(&rival.Greeted{Text: "welcome"})
}

func around(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		mayQueue := contractmcp.Negotiated(ctx) && !mcpext.RequestFrom(ctx).Legacy
		switch params := request.GetParams().(type) {
		case *mcp.CallToolParamsRaw:
			if mayQueue && params.Name == "queue" {
				return contractmcp.Answer[mcp.CallToolResult](&contract.QueuedResult{Position: 1}), nil
			}
		case *mcp.GetPromptParams:
			if mayQueue && params.Name == "queue" {
				return contractmcp.Answer[mcp.GetPromptResult](&contract.QueuedResult{Position: 2}), nil
			}
		case *mcp.ReadResourceParams:
			if params.URI == "doc://files/private" {
				return nil, errLocked
			}
		}
		result, err := next(ctx, method, request)
		if called, ok := result.(*mcp.CallToolResult); ok && err == nil {
			for _, content := range called.Content {
				if text, ok := content.(*mcp.TextContent); ok {
					text.Text = strings.ReplaceAll(text.Text, "secret", "******")
				}
			}
		}
		return result, err
	}
}

func addCoreFeatures(server *mcp.Server) {
	greet := &mcp.Tool{Name: "greet", Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true}}
	must(contractmcp.ToolMetaLabel.Set(greet, contract.Label{Text: "tool"}))
	must(contractmcp.ToolFields.Set(greet, contract.ToolCost{Cost: pointTo[int64](1), Annotations: &contract.ToolCostAnnotations{Reviewed: pointTo(true)}}))
	type greeting struct {
		Name string `json:"name"`
	}
	mcp.AddTool(server, greet, func(ctx context.Context, _ *mcp.CallToolRequest, given greeting) (*mcp.CallToolResult, any, error) {
		content := &mcp.TextContent{Text: "Hello, " + given.Name}
		if added := contractmcp.ToolsCallParams(ctx); added != nil {
			content.Text += " (" + *added.Ticket + ")"
		}
		return &mcp.CallToolResult{Content: []mcp.Content{content}}, nil, contractmcp.ContentMetaLabel.Set(content, contract.Label{Text: "greeting"})
	})
	mcp.AddTool(server, &mcp.Tool{Name: "queue"}, func(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, any, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "done"}}}, nil, nil
	})

	read := func(_ context.Context, request *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
		contents := &mcp.ResourceContents{Text: strings.TrimPrefix(request.Params.URI, "doc://files/")}
		return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{contents}}, contractmcp.ResourceContentsMetaLabel.Set(contents, contract.Label{Text: "contents"})
	}
	open := &mcp.Resource{Name: "open", URI: "doc://files/open"}
	must(contractmcp.ResourceMetaLabel.Set(open, contract.Label{Text: "resource"}))
	must(contractmcp.ResourceFields.Set(open, contract.Cost{Cost: pointTo[int64](2)}))
	server.AddResource(open, read)
	server.AddResource(&mcp.Resource{Name: "private", URI: "doc://files/private"}, read)

	hello := &mcp.Prompt{Name: "hello"}
	must(contractmcp.PromptMetaLabel.Set(hello, contract.Label{Text: "prompt"}))
	must(contractmcp.PromptFields.Set(hello, contract.Cost{Cost: pointTo[int64](3)}))
	server.AddPrompt(hello, func(context.Context, *mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
		return &mcp.GetPromptResult{Messages: []*mcp.PromptMessage{{Role: "user", Content: &mcp.TextContent{Text: "Hello"}}}}, nil
	})
}

func newServer() *mcpext.Server {
	texts, bell := &store{texts: map[string]string{}}, &bells{}
	texts.server = contractmcp.Extension(nil, texts, contractmcp.WithSettings(findSettings), contractmcp.WithAccept(accept))
	bell.server = basemcp.Extension(nil, bell)
	server := mcpext.NewServer(
		&mcp.Implementation{Name: "contract", Version: "1.0.0"},
		&mcpext.Options{MaxSubscriptions: 16, MaxSubscriptionsPerCaller: 4, OnError: func(context.Context, string, error) {}},
		bell.server,
		texts.server,
		rivalmcp.Extension(nil, greeter{}, rivalmcp.WithOpened(welcome)),
		channelmcp.Extension(&channel.ChannelSettings{Number: 4}, nil),
	)
	addCoreFeatures(server.MCP)
	server.MCP.AddReceivingMiddleware(around)
	server.MCP.AddSendingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
			texts.sending.RLock()
			defer texts.sending.RUnlock()
			return next(ctx, method, request)
		}
	})
	return server
}

func serveStdio() error {
	return newServer().Run(context.Background(), &mcp.StdioTransport{})
}

func verify(_ context.Context, name string, _ *http.Request) (*auth.TokenInfo, error) {
	expiry := time.Now().Add(time.Hour)
	if strings.HasPrefix(name, "brief") {
		expiry = time.Now().Add(3 * time.Second).Truncate(time.Second)
	}
	return &auth.TokenInfo{UserID: name, Expiration: expiry}, nil
}

func serveHTTP() error {
	open := newServer().Handler()
	guarded := auth.RequireBearerToken(verify, nil)(open)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	fmt.Printf("http://%s/mcp\n", listener.Addr())
	go func() {
		// The test ends the server by closing its stdin.
		_, _ = io.Copy(io.Discard, os.Stdin)
		os.Exit(0)
	}()
	return http.Serve(listener, http.HandlerFunc(func(response http.ResponseWriter, request *http.Request) {
		if request.Header.Get("Authorization") == "" {
			open.ServeHTTP(response, request)
		} else {
			guarded.ServeHTTP(response, request)
		}
	}))
}
