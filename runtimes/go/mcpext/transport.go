package mcpext

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"net/http"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"generated/mcpext/wire"
)

// The SDK drops the params that it does not know, and can neither send nor hear an extension's
// notification. So a wrapper around the transport hands each message to the stages as it came, in
// a header that only this process knows. A notification passes the SDK disguised as progress.

var (
	// secret marks what the wrappers pass through the SDK, so that no client can imitate it.
	secret = rand.Text()
	// messageHeader holds the token of an HTTP request, or else a message's method and params.
	messageHeader = http.CanonicalHeaderKey("Mcpext-" + secret)
	quotedSecret  = wire.Quote(secret)
)

// disguisedParams are valid params of a progress notification.
var disguisedParams = json.RawMessage(`{"progressToken":"mcpext","progress":0}`)

// message is a request or a notification as it came.
type message struct {
	id     json.RawMessage
	method string
	params wire.Object
	// hasWrongHeader is set once it has been refused for a header that contradicts it.
	hasWrongHeader atomic.Bool
}

// findMessage gives the message behind one of the SDK's requests, or nil. release must be called when it has been served.
func (server *Server) findMessage(sent mcp.Request) (found *message, release func()) {
	var values []string
	if extra := sent.GetExtra(); extra != nil {
		values = extra.Header[messageHeader]
	}
	switch len(values) {
	case 1:
		if open, ok := server.arrivals.Load(values[0]); ok {
			return open.(*arrival).take(sent.GetID())
		}
	case 2:
		found = &message{method: values[0], params: wire.ParseObject([]byte(values[1]))}
	}
	return found, func() {}
}

// notify sends a notification of any name. If the context is a request's, it travels on that request.
func notify(ctx context.Context, session *mcp.ServerSession, method string, params wire.Object) error {
	whole := wire.Object{"jsonrpc": wire.Quote("2.0"), "method": wire.Quote(method), "params": params.JSON()}
	return session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: []any{secret, whole.JSON(), secret}})
}

// unmask gives the whole notification that notify has put in a text, or nil.
func unmask(text []byte) []byte {
	_, after, isMasked := bytes.Cut(text, quotedSecret)
	if !isMasked {
		return nil
	}
	inner, _, _ := bytes.Cut(after, quotedSecret)
	return bytes.Trim(inner, ",")
}

type serverTransport struct {
	mcp.Transport
	server *Server
}

func (transport *serverTransport) Connect(ctx context.Context) (mcp.Connection, error) {
	connection, err := transport.Transport.Connect(ctx)
	if err != nil {
		return nil, err
	}
	return &serverConnection{connection, transport.server}, nil
}

type serverConnection struct {
	mcp.Connection
	server *Server
}

func (connection *serverConnection) Read(ctx context.Context) (jsonrpc.Message, error) {
	read, err := connection.Connection.Read(ctx)
	if request, ok := read.(*jsonrpc.Request); ok {
		request.Extra = &mcp.RequestExtra{Header: http.Header{messageHeader: {request.Method, string(request.Params)}}}
		if !request.IsCall() && connection.server.hears[request.Method] {
			request.Method, request.Params = progressMethod, disguisedParams
		}
	}
	return read, err
}

func (connection *serverConnection) Write(ctx context.Context, written jsonrpc.Message) (err error) {
	if request, ok := written.(*jsonrpc.Request); ok && request.Method == progressMethod {
		if whole := unmask(request.Params); whole != nil {
			if written, err = jsonrpc.DecodeMessage(whole); err != nil {
				return err
			}
		}
	}
	return connection.Connection.Write(ctx, written)
}
