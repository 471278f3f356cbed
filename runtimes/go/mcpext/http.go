package mcpext

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"generated/mcpext/wire"
)

const (
	// transferTime is how long a client may take to send a body, or to read one message.
	transferTime = time.Minute
	// requestBytes is about what an open request takes beside its body.
	requestBytes = 48 << 10
)

// Handler serves modern and legacy clients over HTTP. Put [auth.RequireBearerToken] around it to verify callers.
// A legacy client has a session, so all its requests must reach the same process.
func (server *Server) Handler() http.Handler {
	server.start()
	var options mcp.StreamableHTTPOptions
	if server.options.HTTP != nil {
		options = *server.options.HTTP
	}
	options.JSONResponse, options.PropagateRequestCancellation = false, true
	options.SessionTimeout = cmp.Or(options.SessionTimeout, 30*time.Minute)
	options.MaxRequestBodyBytes = cmp.Or(options.MaxRequestBodyBytes, mcp.DefaultMaxRequestBodyBytes)
	//lint:ignore SA1019 An author who needs other origins has no other way to say so to this handler.
	options.CrossOriginProtection = cmp.Or(options.CrossOriginProtection, http.NewCrossOriginProtection())

	// The SDK's stateful handler refuses modern requests, and its stateless one forgets what a legacy client declared.
	create := func(isStateless bool) http.Handler {
		options.Stateless = isStateless
		return mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server.MCP }, &options)
	}
	return &httpHandler{server: server, modern: create(true), legacy: create(false), maxBody: options.MaxRequestBodyBytes}
}

type httpHandler struct {
	server         *Server
	modern, legacy http.Handler
	maxBody        int64
}

var lastToken atomic.Uint64

func (handler *httpHandler) ServeHTTP(response http.ResponseWriter, request *http.Request) {
	server := handler.server
	writer := &responseWriter{ResponseWriter: response, control: http.NewResponseController(response)}
	isModern := request.Header.Get("Mcp-Protocol-Version") >= modernVersion
	if request.Method == http.MethodPost {
		open := &arrival{budget: server.requests, caller: findBudgetKey(auth.TokenInfoFromContext(request.Context()), request.Header), holders: 1}
		defer open.release()
		body, ok := handler.readBody(writer, request, open)
		if !ok {
			return
		}
		open.messages = parseMessages(body)
		token := strconv.FormatUint(lastToken.Add(1), 36)
		server.arrivals.Store(token, open)
		defer server.arrivals.Delete(token)

		request = request.WithContext(request.Context())
		request.Header = request.Header.Clone()
		request.Header[messageHeader] = []string{token}
		if len(open.messages) == 1 {
			only := open.messages[0]
			writer.only = only
			// With the version in the body alone, the modern handler says that the header is missing.
			isModern = isModern || only.params.Object("_meta")[mcp.MetaKeyProtocolVersion] != nil
			if only.id == nil && server.hears[only.method] {
				body = disguise(request, only.method)
				open.taken = make(chan struct{})
				writer.awaited, writer.left = open.taken, request.Context().Done()
			}
		}
		if !isModern && request.Header.Get("Mcp-Session-Id") != "" {
			writer.inSession = open
		}
		request.Body, request.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	}
	if isModern {
		handler.modern.ServeHTTP(writer, request)
	} else {
		handler.legacy.ServeHTTP(writer, request)
	}
}

// readBody reads within the limits, and answers the request itself if it cannot.
func (handler *httpHandler) readBody(writer *responseWriter, request *http.Request, open *arrival) ([]byte, bool) {
	reader := request.Body
	if handler.maxBody > 0 {
		reader = http.MaxBytesReader(writer.ResponseWriter, reader, handler.maxBody)
	}
	// Not every writer has deadlines, and one that lacks them still serves.
	_ = writer.control.SetReadDeadline(time.Now().Add(transferTime))
	err := open.grow(requestBytes)
	var body []byte
	if err == nil {
		body, err = io.ReadAll(io.TeeReader(reader, open))
	}
	if err == nil {
		err = open.grow(weighJSON(body) - len(body))
	}
	var tooLarge *http.MaxBytesError
	var shortage *jsonrpc.Error
	switch {
	case err == nil:
		_ = writer.control.SetReadDeadline(time.Time{})
		return body, true
	case errors.As(err, &tooLarge):
		http.Error(writer, fmt.Sprintf("The body has more than %d bytes", tooLarge.Limit), http.StatusRequestEntityTooLarge)
	case errors.As(err, &shortage):
		writer.Header().Set("Content-Type", "application/json")
		writer.Header().Set("Retry-After", "1")
		writer.WriteHeader(http.StatusTooManyRequests)
		// The client may have gone, and then there is nobody to tell.
		_ = json.NewEncoder(writer).Encode(map[string]any{"jsonrpc": "2.0", "id": wire.ParseObject(body)["id"], "error": shortage})
	default:
		http.Error(writer, "The body could not be read", http.StatusBadRequest)
	}
	return nil, false
}

// parseMessages reads one message, or a batch of them as the oldest legacy clients send it. The SDK refuses what is malformed.
func parseMessages(body []byte) (messages []*message) {
	objects := []wire.Object{wire.ParseObject(body)}
	if objects[0] == nil && wire.Unmarshal(body, &objects) != nil {
		return nil
	}
	for _, object := range objects {
		method, _ := object.Text("method")
		messages = append(messages, &message{id: object["id"], method: method, params: object.Object("params")})
	}
	return messages
}

// disguise gives a body that the SDK accepts in place of an extension's notification.
func disguise(request *http.Request, method string) []byte {
	if request.Header.Get("Mcp-Method") == method {
		request.Header.Set("Mcp-Method", progressMethod)
	}
	return wire.Object{"jsonrpc": wire.Quote("2.0"), "method": wire.Quote(progressMethod), "params": disguisedParams}.JSON()
}

// arrival is an HTTP request's body, which counts against a budget until it has been served.
type arrival struct {
	messages []*message
	// taken is closed when the stages have a disguised notification.
	taken chan struct{}
	// isServed is whether the stages have a message of it.
	isServed atomic.Bool

	budget  *budget
	caller  string
	lock    sync.Mutex
	bytes   int
	holders int
}

func (open *arrival) grow(bytes int) error {
	if err := open.budget.take(open.caller, bytes); err != nil {
		return err
	}
	open.bytes += bytes
	return nil
}

// Write counts the body as it is read.
func (open *arrival) Write(chunk []byte) (int, error) { return len(chunk), open.grow(len(chunk)) }

// take gives the message with an id. A handler in a legacy session may outlast its HTTP request, so it holds the arrival too.
func (open *arrival) take(id jsonrpc.ID) (*message, func()) {
	open.lock.Lock()
	defer open.lock.Unlock()
	for _, each := range open.messages {
		if open.holders > 0 && (len(open.messages) == 1 || isSameID(each.id, id)) {
			open.holders++
			open.isServed.Store(true)
			if open.taken != nil {
				close(open.taken)
			}
			return each, open.release
		}
	}
	return nil, func() {}
}

func isSameID(written json.RawMessage, id jsonrpc.ID) bool {
	var value any
	if json.Unmarshal(written, &value) != nil {
		return false
	}
	parsed, err := jsonrpc.MakeID(value)
	return err == nil && parsed == id
}

func (open *arrival) release() {
	open.lock.Lock()
	defer open.lock.Unlock()
	if open.holders--; open.holders == 0 {
		open.budget.giveBack(open.caller, open.bytes)
	}
}

// responseWriter unmasks notifications, and ends a response that its client does not read.
type responseWriter struct {
	http.ResponseWriter
	control *http.ResponseController
	// The SDK closes a stateless connection as soon as it has answered 202, which could lose the
	// notification. So that answer waits for awaited, unless the client has left.
	awaited, left <-chan struct{}
	// inSession is the body of a request in a legacy session.
	inSession *arrival
	// only is the request's message, unless it has several.
	only *message
}

func (writer *responseWriter) WriteHeader(status int) {
	if status == http.StatusAccepted && writer.awaited != nil {
		select {
		case <-writer.awaited:
		case <-writer.left:
		case <-time.After(transferTime):
		}
	}
	// The SDK gives the error -32022 this status even in a session, where a client takes it for a broken transport.
	if status == http.StatusBadRequest && writer.inSession != nil && writer.inSession.isServed.Load() {
		status = http.StatusOK
	}
	writer.ResponseWriter.WriteHeader(status)
}

// Write relies on the SDK's writing each event in one call.
func (writer *responseWriter) Write(event []byte) (int, error) {
	size := len(event)
	// The specification gives this error the status 400, and the SDK would send it in a stream.
	if _, data, ok := bytes.Cut(event, []byte("data: ")); ok && writer.only != nil && writer.only.hasWrongHeader.Swap(false) {
		writer.Header().Set("Content-Type", "application/json")
		writer.WriteHeader(http.StatusBadRequest)
		event = data
	}
	if whole := unmask(event); whole != nil {
		head, _, _ := bytes.Cut(event, []byte("data: "))
		event = fmt.Appendf(nil, "%sdata: %s\n\n", head, whole)
	}
	return size, writer.withDeadline(func() error {
		_, err := writer.ResponseWriter.Write(event)
		return err
	})
}

// FlushError is what [http.ResponseController] calls to flush.
func (writer *responseWriter) FlushError() error { return writer.withDeadline(writer.control.Flush) }

func (writer *responseWriter) withDeadline(write func() error) error {
	_ = writer.control.SetWriteDeadline(time.Now().Add(transferTime))
	err := write()
	if err == nil {
		_ = writer.control.SetWriteDeadline(time.Time{})
	}
	return err
}
