package mcpext

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"generated/mcpext/wire"
)

// The SDK's client can neither add params to a core method, nor read an added result kind, nor
// hear an extension's notification. So it is asked to send a vehicle, and a wrapper around the
// transport puts the real message in that, and reads what comes back before the SDK does.

// exchange is one message of a client's, and what comes back for it.
type exchange struct {
	// vehicle is the method that the SDK is told to send.
	vehicle string
	method  string
	params  wire.Object
	// meta is what the context adds to the _meta of the params.
	meta wire.Object
	// declare adds extensions to the capabilities. It is nil on a legacy connection.
	declare func(capabilities wire.Object) wire.Object
	name    string
	hasName bool
	// streams are the notifications that the server sends for it, whether or not a feed takes them.
	streams []*Notification
	// feed takes the notifications that belong to it, if it has any.
	feed *feed
	// nextCursor is that of its result.
	nextCursor json.RawMessage

	lock   sync.Mutex
	id     string
	result wire.Object
}

type exchangeKey struct{}

func findExchange(ctx context.Context) *exchange {
	open, _ := ctx.Value(exchangeKey{}).(*exchange)
	return open
}

// load gives the real params, given those of the vehicle.
func (open *exchange) load(vehicle wire.Object) json.RawMessage {
	// A retry for the server's input requests has the SDK's answers.
	params := overlay(open.params, vehicle.Pick("inputResponses", "requestState"))
	meta := overlay(overlay(vehicle.Object("_meta"), open.meta), params.Object("_meta"))
	if open.declare != nil {
		meta[mcp.MetaKeyClientCapabilities] = open.declare(meta.Object(mcp.MetaKeyClientCapabilities)).JSON()
	}
	if len(meta) > 0 {
		params["_meta"] = meta.JSON()
	}
	open.keepResult(nil)
	return params.JSON()
}

func (open *exchange) keepResult(result []byte) {
	open.lock.Lock()
	defer open.lock.Unlock()
	if open.vehicle == open.method {
		open.result = wire.ParseObject(bytes.Clone(result))
	}
}

func (open *exchange) takeResult() wire.Object {
	open.lock.Lock()
	defer open.lock.Unlock()
	return open.result
}

// router hands a session's notifications to those who wait for them.
type router struct {
	lock sync.Mutex
	// byID has the open exchanges of a connection that has one channel for all.
	byID map[string]*exchange
	// abandoned has the notifications of its cancelled requests. Those get no answer, so nothing tells when they end.
	abandoned []*Notification
	// feeds has every feed that is open.
	feeds map[*feed]struct{}
	// capabilities are the server's as they came, since the SDK rounds their numbers.
	capabilities atomic.Pointer[wire.Object]
}

// noteGreeting keeps the capabilities of the first result that has any, which is that of the handshake.
func (router *router) noteGreeting(result []byte) {
	if router.capabilities.Load() != nil {
		return
	}
	if found := wire.ParseObject(bytes.Clone(result)).Object("capabilities"); found != nil {
		router.capabilities.Store(&found)
	}
}

func (router *router) wrap(transport mcp.Transport) mcp.Transport {
	router.byID, router.feeds = map[string]*exchange{}, map[*feed]struct{}{}
	overHTTP, ok := transport.(*mcp.StreamableClientTransport)
	if !ok {
		return &clientTransport{transport, router}
	}
	// Wrapping this transport's connection would cost a legacy session its version header and its GET stream.
	copied, client := *overHTTP, http.Client{}
	if copied.HTTPClient != nil {
		client = *copied.HTTPClient
	}
	if client.Transport == nil {
		client.Transport = http.DefaultTransport
	}
	client.Transport = &roundTripper{client.Transport, router}
	copied.HTTPClient = &client
	return &copied
}

func (router *router) forget(open *exchange) {
	router.lock.Lock()
	defer router.lock.Unlock()
	if router.byID[open.id] != open {
		return
	}
	delete(router.byID, open.id)
	for _, each := range open.streams {
		if !slices.Contains(router.abandoned, each) {
			router.abandoned = append(router.abandoned, each)
		}
	}
}

func (router *router) listFeeds() (feeds []*feed) {
	router.lock.Lock()
	defer router.lock.Unlock()
	for each := range router.feeds {
		feeds = append(feeds, each)
	}
	return feeds
}

func (router *router) endAll() {
	for _, each := range router.listFeeds() {
		each.stop(mcp.ErrConnectionClosed)
	}
}

// route hands on a notification. own is the exchange whose HTTP response it came in, or nil.
func (router *router) route(method string, params []byte, own *exchange) {
	fields := wire.ParseObject(bytes.Clone(params))
	if own != nil && own.feed != nil && own.feed.takes(method) {
		own.feed.push(method, fields, true)
		return
	}
	id := fields.Object("_meta")[mcp.MetaKeySubscriptionID]
	router.lock.Lock()
	tied := router.byID[string(id)]
	var untied []*feed
	hasRival := findNotification(router.abandoned, method) != nil
	for _, open := range router.byID {
		if id == nil && open.feed != nil && open.feed.takes(method) {
			untied = append(untied, open.feed)
		} else if findNotification(open.streams, method) != nil {
			hasRival = true
		}
	}
	router.lock.Unlock()
	switch {
	case tied != nil && tied.feed != nil && tied.feed.takes(method):
		tied.feed.push(method, fields, false)
	case len(untied) == 1 && !hasRival:
		// A server that does not say which request a notification is for can only mean this one.
		untied[0].push(method, fields, false)
	default:
		for _, each := range untied {
			each.stop(&ClientError{Reason: Malformed, Method: method, Cause: errUntied})
		}
		for _, each := range router.listFeeds() {
			if each.isOfConnection && each.takes(method) {
				each.push(method, fields, false)
			}
		}
	}
}

type clientTransport struct {
	mcp.Transport
	router *router
}

func (transport *clientTransport) Connect(ctx context.Context) (mcp.Connection, error) {
	connection, err := transport.Transport.Connect(ctx)
	if err != nil {
		return nil, err
	}
	return &clientConnection{connection, transport.router}, nil
}

type clientConnection struct {
	mcp.Connection
	router *router
}

func (connection *clientConnection) Write(ctx context.Context, written jsonrpc.Message) error {
	open := findExchange(ctx)
	if request, ok := written.(*jsonrpc.Request); ok && open != nil && request.Method == open.vehicle {
		written = &jsonrpc.Request{ID: request.ID, Method: open.method, Params: open.load(wire.ParseObject(request.Params))}
		if router := connection.router; request.IsCall() {
			router.lock.Lock()
			delete(router.byID, open.id)
			open.id = string(encodeID(request.ID))
			router.byID[open.id] = open
			router.lock.Unlock()
		}
	}
	return connection.Connection.Write(ctx, written)
}

func (connection *clientConnection) Read(ctx context.Context) (jsonrpc.Message, error) {
	read, err := connection.Connection.Read(ctx)
	router := connection.router
	switch typed := read.(type) {
	case *jsonrpc.Request:
		if !typed.IsCall() {
			router.route(typed.Method, typed.Params, nil)
		}
	case *jsonrpc.Response:
		router.noteGreeting(typed.Result)
		router.lock.Lock()
		id := string(encodeID(typed.ID))
		open := router.byID[id]
		delete(router.byID, id)
		router.lock.Unlock()
		if open != nil {
			open.keepResult(typed.Result)
		}
	}
	return read, err
}

type roundTripper struct {
	next   http.RoundTripper
	router *router
}

func (tripper *roundTripper) RoundTrip(request *http.Request) (*http.Response, error) {
	open := findExchange(request.Context())
	// A GET with an exchange resumes that exchange's response.
	if open != nil && request.Method == http.MethodPost {
		body, err := io.ReadAll(request.Body)
		if err := errors.Join(err, request.Body.Close()); err != nil {
			return nil, err
		}
		request = request.Clone(request.Context())
		whole := wire.ParseObject(body)
		if method, _ := whole.Text("method"); method == open.vehicle {
			whole["method"], whole["params"] = wire.Quote(open.method), open.load(whole.Object("params"))
			body = whole.JSON()
			open.setHeaders(request.Header)
		} else {
			open = nil
		}
		request.Body, request.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
		// The transport uses this when it sends the request again on another connection.
		request.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
	}
	response, err := tripper.next.RoundTrip(request)
	if err == nil {
		response.Body = &watchedBody{
			ReadCloser: response.Body,
			isStream:   strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream"),
			read:       func(message []byte) { tripper.read(wire.ParseObject(message), open) },
		}
	}
	return response, err
}

func (tripper *roundTripper) read(message wire.Object, open *exchange) {
	if method, ok := message.Text("method"); ok && message["id"] == nil {
		tripper.router.route(method, message["params"], open)
	} else if !ok && open != nil {
		open.keepResult(message["result"])
	} else if !ok {
		tripper.router.noteGreeting(message["result"])
	}
}

var plainHeader = regexp.MustCompile(`^[!-~]([\t -~]*[!-~])?$`)

func (open *exchange) setHeaders(header http.Header) {
	if header.Get("Mcp-Method") == "" {
		return
	}
	header.Set("Mcp-Method", open.method)
	name, hasName := open.name, open.hasName
	if open.method == "resources/read" {
		name, hasName = open.params.Text("uri")
	}
	if !plainHeader.MatchString(name) || strings.HasPrefix(name, base64Prefix) {
		name = base64Prefix + base64.StdEncoding.EncodeToString([]byte(name)) + base64Suffix
	}
	if hasName {
		header.Set("Mcp-Name", name)
	}
}

// watchedBody shows each message of a response to read before the SDK has it, so that
// every notification is delivered before the result that follows it.
type watchedBody struct {
	io.ReadCloser
	isStream bool
	read     func(message []byte)
	// pending is the start of a line, or of a body that is not a stream. data is the present event's.
	pending, data []byte
}

func (body *watchedBody) Read(into []byte) (int, error) {
	size, err := body.ReadCloser.Read(into)
	for piece := range bytes.Lines(into[:size]) {
		body.pending = append(body.pending, piece...)
		if body.isStream && bytes.HasSuffix(piece, []byte("\n")) {
			body.readLine(bytes.TrimRight(body.pending, "\r\n"))
			body.pending = body.pending[:0]
		}
	}
	if err == io.EOF && body.isStream {
		body.readLine(body.pending)
		body.readLine(nil)
	} else if err == io.EOF && len(body.pending) > 0 {
		body.read(body.pending)
	}
	if err != nil {
		body.pending = nil
	}
	return size, err
}

func (body *watchedBody) readLine(line []byte) {
	if data, ok := bytes.CutPrefix(line, []byte("data:")); ok {
		body.data = append(append(body.data, data...), '\n')
	} else if len(line) == 0 && len(body.data) > 0 {
		body.read(body.data)
		body.data = body.data[:0]
	}
}
