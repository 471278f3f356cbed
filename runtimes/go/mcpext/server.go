package mcpext

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// Options are the options of a [Server]. A limit that is zero has its default.
type Options struct {
	// MCP is passed to the SDK's server.
	MCP *mcp.ServerOptions
	// HTTP is passed to the SDK's HTTP handlers. The server chooses Stateless and JSONResponse itself.
	// By default a legacy session ends after half an hour without a request, and a browser's
	// request from another origin is refused.
	HTTP *mcp.StreamableHTTPOptions
	// OnError is told of each error and panic whose text is kept from the client. By default it logs with slog.
	OnError func(ctx context.Context, method string, err error)
	// MaxSubscriptions is how many subscriptions may be open. Default: 1,024.
	MaxSubscriptions int
	// MaxSubscriptionsPerCaller is how many of them one verified caller may have. Default: a quarter.
	MaxSubscriptionsPerCaller int
	// MaxSessions is how many legacy sessions may be open, of which one verified caller may have a quarter. Default: 1,000.
	MaxSessions int
	// MaxBytes is about how much memory open requests may take, and also how much waiting
	// notifications may. One verified caller may take a quarter of each. Default: 512 MiB.
	MaxBytes int
}

// Server is the SDK's server with extensions. Serve it with [Server.Handler] or [Server.Run].
type Server struct {
	// MCP is the SDK's own server, for tools, resources and prompts. Receiving middleware that is added
	// to it before the server starts runs after negotiation and the check of params, and its results are checked.
	MCP *mcp.Server

	options   Options
	plugins   []*Plugin
	hasFields bool
	// methods and hears are the wire names of the plugins' methods, and of their clients' notifications.
	methods, hears map[string]bool
	// sdk handles a request as the SDK alone would.
	sdk   mcp.MethodHandler
	start func()

	requests, backlogs, subscriptions, sessions *budget
	// arrivals has each HTTP request that is open, by its token.
	arrivals sync.Map
	// peers has a *peer for each legacy session.
	peers sync.Map
	// closing ends when Close is called.
	closing context.Context
	close   context.CancelFunc
}

// NewServer makes a server. The options may be nil. It panics if the extensions cannot be mounted
// together, if one that they require is missing, or if their settings are malformed.
func NewServer(info *mcp.Implementation, options *Options, extensions ...Mountable) *Server {
	server := &Server{methods: map[string]bool{}, hears: map[string]bool{}}
	if options != nil {
		server.options = *options
	}
	limits := server.options
	bytes := cmp.Or(limits.MaxBytes, 512<<20)
	subscriptions := cmp.Or(limits.MaxSubscriptions, 1024)
	sessions := cmp.Or(limits.MaxSessions, 1000)
	quarter := func(total int) int { return (total + 3) / 4 }
	server.requests = newBudget("bytes of open requests", bytes, quarter(bytes))
	server.backlogs = newBudget("bytes of waiting notifications", bytes, quarter(bytes))
	server.subscriptions = newBudget("subscriptions", subscriptions, cmp.Or(limits.MaxSubscriptionsPerCaller, quarter(subscriptions)))
	server.sessions = newBudget("sessions", sessions, quarter(sessions))
	server.closing, server.close = context.WithCancel(context.Background())

	server.MCP = mcp.NewServer(info, server.options.MCP)
	for _, extension := range extensions {
		server.mount(extension.Plugin())
	}
	for _, plugin := range server.plugins {
		for _, required := range plugin.Extension.Requires {
			if server.findPlugin(required) == nil {
				panic(fmt.Sprintf("mcpext: %q requires %q, which is not mounted", plugin.Extension.ID, required.ID))
			}
		}
	}

	// The SDK runs the middleware that was added last first. So the author's lies between these two.
	server.MCP.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		server.sdk = next
		return server.handle
	})
	server.start = sync.OnceFunc(func() { server.MCP.AddReceivingMiddleware(server.runStages) })
	server.MCP.AddSendingMiddleware(extendAcknowledgement)
	return server
}

// Run serves one connection, such as stdio, until the client leaves or the context ends.
func (server *Server) Run(ctx context.Context, transport mcp.Transport) error {
	server.start()
	return server.MCP.Run(ctx, &serverTransport{transport, server})
}

// Close ends each subscription once it has been sent what was published, and closes each legacy session.
// Call it before [http.Server.Shutdown], which would otherwise wait for them.
func (server *Server) Close() {
	server.close()
	for session := range server.peers.Range {
		// Closing waits for the session's open requests.
		go session.(*mcp.ServerSession).Close()
	}
}

func (server *Server) report(ctx context.Context, method string, err error) {
	if server.options.OnError != nil {
		server.options.OnError(ctx, method, err)
		return
	}
	slog.ErrorContext(ctx, "request failed", "method", method, "error", err)
}
