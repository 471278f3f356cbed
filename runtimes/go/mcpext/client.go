package mcpext

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"generated/mcpext/wire"
)

// Declaration is an extension with a client's settings. A generated package's Declare makes it.
type Declaration struct {
	Extension *Extension
	Settings  any
}

// Client is the SDK's client with extensions.
type Client struct {
	// MCP is the SDK's own client.
	MCP *mcp.Client

	declared []declared
	// err is why a declaration is malformed.
	err error
}

type declared struct {
	extension *Extension
	settings  wire.Object
}

// vehicleMethod is what the SDK is told that it sends. The wrapper around the transport puts in the real message.
const vehicleMethod = "mcpext/call"

// NewClient makes a client that declares these extensions, and those that they require. The options may be nil.
//
// The SDK's own calls declare only the extensions that add no result kind, since the SDK takes
// an unknown kind for an empty success. A generated client's calls declare what they understand.
func NewClient(info *mcp.Implementation, options *mcp.ClientOptions, declarations ...Declaration) *Client {
	client := &Client{}
	for _, each := range declarations {
		settings, err := each.Extension.completeSettings(each.Extension.ClientSettings, each.Settings)
		client.declared, client.err = append(client.declared, declared{each.Extension, settings}), errors.Join(client.err, err)
	}
	for _, each := range declarations {
		var err error
		client.declared, err = addRequired(client.declared, each.Extension)
		client.err = errors.Join(client.err, err)
	}

	client.MCP = mcp.NewClient(info, options)
	client.err = errors.Join(client.err, mcp.AddSendingCustomMethod[*mcp.ParamsBase, *rawResult](client.MCP, vehicleMethod))
	client.MCP.AddSendingMiddleware(client.declareOnCoreCalls)
	return client
}

// addRequired adds an extension and all that it requires, with empty settings where they have none yet.
func addRequired(all []declared, extension *Extension) ([]declared, error) {
	if !slices.ContainsFunc(all, func(each declared) bool { return each.extension.ID == extension.ID }) {
		settings, err := extension.completeSettings(extension.ClientSettings, nil)
		if err != nil {
			return all, fmt.Errorf("pass a declaration to NewClient: %w", err)
		}
		all = append(slices.Clip(all), declared{extension, settings})
	}
	var err error
	for index := 0; err == nil && index < len(extension.Requires); index++ {
		all, err = addRequired(all, extension.Requires[index])
	}
	return all, err
}

func (client *Client) declareOnCoreCalls(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, sent mcp.Request) (mcp.Result, error) {
		if params, ok := sent.GetParams().(*mcp.InitializeParams); ok {
			for _, each := range client.declared {
				place(each.extension, true, each.settings, &params.Capabilities.Extensions, &params.Capabilities.Experimental)
			}
		} else if open := findExchange(ctx); mcp.HasParams(sent) && (open == nil || open.vehicle != method) {
			// The SDK has made this map for this one request.
			if meta := sent.GetParams().GetMeta(); meta[mcp.MetaKeyClientCapabilities] != nil {
				encoded, err := json.Marshal(meta[mcp.MetaKeyClientCapabilities])
				if err != nil {
					return nil, err
				}
				meta[mcp.MetaKeyClientCapabilities] = declare(wire.ParseObject(encoded), client.declared, func(extension *Extension) bool {
					return extension.AddedOutcomes[method] == nil
				}).JSON()
			}
		}
		return next(ctx, method, sent)
	}
}

// declare adds to the capabilities of a modern request those of the extensions that it keeps.
func declare(capabilities wire.Object, all []declared, keeps func(*Extension) bool) wire.Object {
	for _, each := range all {
		if name := each.extension.findCapability(false); keeps(each.extension) {
			capabilities = capabilities.With(name, capabilities.Object(name).With(each.extension.ID, each.settings.JSON()).JSON())
		}
	}
	return capabilities
}

// Session is a connection to a server. Pass it to a generated package's NewClient.
type Session struct {
	// MCP is the SDK's own session.
	MCP *mcp.ClientSession
	// Legacy is whether the connection opened with initialize.
	Legacy bool

	client *Client
	// advertised has the error or the settings of each extension that has been looked for.
	advertised sync.Map
	router     router
}

// Connect is the SDK's Connect. The options may be nil.
func (client *Client) Connect(ctx context.Context, transport mcp.Transport, options *mcp.ClientSessionOptions) (*Session, error) {
	if client.err != nil {
		return nil, client.err
	}
	session := &Session{client: client}
	var err error
	if session.MCP, err = client.MCP.Connect(ctx, session.router.wrap(transport), options); err != nil {
		return nil, err
	}
	session.Legacy = session.MCP.InitializeResult().ProtocolVersion < modernVersion
	session.router.capabilities.CompareAndSwap(nil, &wire.Object{})
	go func() {
		_ = session.MCP.Wait() // Each open call gets this error too.
		session.router.endAll()
	}()
	return session, nil
}

// Close ends each stream and subscription, and then the connection.
func (session *Session) Close() error {
	session.router.endAll()
	return session.MCP.Close()
}

// findSettings gives the server's settings, or why the extension cannot be used.
func (session *Session) findSettings(extension *Extension) (wire.Object, error) {
	known, ok := session.advertised.Load(extension)
	if !ok {
		settings := extension.findSettings(*session.router.capabilities.Load(), session.Legacy)
		known = settings
		if extension.findCapability(session.Legacy) == "" {
			known = fmt.Errorf("it needs revision %s of the protocol, and the connection uses an earlier one", modernVersion)
		} else if settings == nil {
			known = errors.New("the server does not advertise it")
		} else if extension.hasOtherRevision(extension.ServerSettings, settings) {
			known = fmt.Errorf("the server has %s, which the client does not know", describeRevision(settings["revision"]))
		} else if _, err := extension.readPeerSettings(extension.ServerSettings, settings); err != nil {
			known = fmt.Errorf("the server's settings are malformed: %w", err)
		}
		session.advertised.Store(extension, known)
	}
	if err, isError := known.(error); isError {
		return nil, fmt.Errorf("cannot use %q: %w", extension.ID, err)
	}
	return known.(wire.Object), nil
}

// ServerSettings gives the server's settings for an extension, or an error that says why it cannot be used.
func ServerSettings[T any](session *Session, extension *Extension) (*T, error) {
	settings, err := session.findSettings(extension)
	if err != nil {
		return nil, err
	}
	value, err := extension.readPeerSettings(extension.ServerSettings, settings)
	if err != nil {
		return nil, err
	}
	return value.(*T), nil
}

// prepare checks that a message of an extension's own can be sent, and encodes its params.
func (session *Session) prepare(extension *Extension, method, when string, payload Payload, params any) (*exchange, error) {
	settings, err := session.findSettings(extension)
	if err == nil && !isOn(settings, when) {
		err = fmt.Errorf("the server's setting %q is off", when)
	}
	if err != nil {
		return nil, &ClientError{Reason: Unsupported, Method: method, Cause: err}
	}
	open, err := session.newExchange(extension, method)
	if err != nil {
		return nil, err
	}
	open.params, err = encodeParams(method, payload, params)
	return open, err
}

func encodeParams(method string, payload Payload, params any) (wire.Object, error) {
	fields, err := payload.write(params)
	if err != nil {
		return nil, &ClientError{Reason: InvalidParams, Method: method, Cause: err}
	}
	// The protocol's own keys are added last, and the empty ones of a generated type would replace them.
	meta := fields.Object("_meta").Without(mcp.MetaKeyProtocolVersion, mcp.MetaKeyClientCapabilities)
	if fields["_meta"] = meta.JSON(); len(meta) == 0 {
		delete(fields, "_meta")
	}
	meta[mcp.MetaKeyProtocolVersion], meta[mcp.MetaKeyClientCapabilities] = wire.Quote(modernVersion), []byte("{}")
	if issue := payload.validate(fields.With("_meta", meta.JSON()), paramsEnvelope); issue != nil {
		return nil, &ClientError{Reason: InvalidParams, Method: method, Cause: issue}
	}
	return fields, nil
}

// newExchange starts a message that declares an extension, which may be nil. It leaves out
// any other that could claim the method, or answer it with a kind that the caller does not know.
func (session *Session) newExchange(extension *Extension, method string) (*exchange, error) {
	all := session.client.declared
	if extension != nil {
		var err error
		if all, err = addRequired(all, extension); err != nil {
			return nil, &ClientError{Reason: Unsupported, Method: method, Cause: err}
		}
	}
	keeps := func(other *Extension) bool {
		if extension == nil {
			return other.AddedOutcomes[method] == nil
		}
		if extension.needs(other) {
			return true
		}
		return other.findMethod(method) == nil && findNotification(other.FromClient, method) == nil && other.AddedOutcomes[method] == nil
	}
	open := &exchange{vehicle: vehicleMethod, method: method}
	if !session.Legacy {
		open.declare = func(capabilities wire.Object) wire.Object { return declare(capabilities, all, keeps) }
	}
	return open, nil
}

type metaKey struct{}

// WithMeta gives a context whose calls and notifications have these keys in their _meta, beside those
// of their params. It serves where a method has no params, or their type has no _meta.
func WithMeta(ctx context.Context, meta map[string]json.RawMessage) context.Context {
	outer, _ := ctx.Value(metaKey{}).(wire.Object)
	return context.WithValue(ctx, metaKey{}, overlay(outer, meta))
}

// begin gives the context under which the SDK sends the vehicle.
func (open *exchange) begin(ctx context.Context) context.Context {
	open.meta, _ = ctx.Value(metaKey{}).(wire.Object)
	return context.WithValue(ctx, exchangeKey{}, open)
}

// send makes a request, and gives its result as JSON.
func (session *Session) send(ctx context.Context, open *exchange) (wire.Object, error) {
	ctx = open.begin(ctx)
	defer session.router.forget(open)
	name, _ := open.params.Text("name")
	var err error
	// Through these two the SDK answers the server's input requests, and sends a tool's param headers.
	switch open.method {
	case "tools/call":
		open.vehicle = open.method
		_, err = session.MCP.CallTool(ctx, &mcp.CallToolParams{Name: name, Arguments: open.params.Object("arguments").JSON()})
	case "prompts/get":
		open.vehicle = open.method
		_, err = session.MCP.GetPrompt(ctx, &mcp.GetPromptParams{Name: name})
	default:
		result, err := mcp.CallCustomMethod[*mcp.ParamsBase, *rawResult](ctx, session.MCP, vehicleMethod, &mcp.ParamsBase{})
		if err != nil {
			return nil, markDisconnected(renameVehicle(err, open.method), open.method)
		}
		return result.fields, nil
	}
	// The SDK may fail to read a kind that it does not know, and that is no failure of the call.
	result := open.takeResult()
	if kind, _ := result.Text("resultType"); result == nil || (err != nil && kind == "input_required") {
		return nil, errors.Join(markDisconnected(err, open.method), ctx.Err())
	}
	return result, nil
}

// markDisconnected tells the failures of the transport from a server's errors, which the SDK words alike.
func markDisconnected(err error, method string) error {
	if err == nil || errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return err
	}
	failure := new(jsonrpc.Error)
	isRejected := errors.As(err, &failure) && failure.Message == "rejected by transport"
	if isRejected || errors.Is(err, mcp.ErrConnectionClosed) || strings.HasSuffix(err.Error(), "request terminated without response") {
		return &ClientError{Reason: Disconnected, Method: method, Cause: err}
	}
	return err
}

// renamedError is one of the SDK's errors, with the real method in its text.
type renamedError struct {
	error
	method string
}

func renameVehicle(err error, method string) error {
	if !strings.Contains(err.Error(), vehicleMethod) {
		return err
	}
	return renamedError{err, method}
}

func (err renamedError) Error() string {
	return strings.ReplaceAll(err.error.Error(), vehicleMethod, err.method)
}

func (err renamedError) Unwrap() error { return err.error }

// readResult checks a result against the schema for its kind. Its shape never decides the kind.
func readResult(method *Method, fields wire.Object) (any, error) {
	refuse := func(reason Reason, cause error) (any, error) {
		return nil, &ClientError{Reason: reason, Method: method.Name, Result: fields.JSON(), Cause: cause}
	}
	if fields == nil {
		return refuse(Malformed, errors.New("the result is not an object"))
	}
	// A legacy server sends no kind, and the specification reads that as complete.
	if fields["resultType"] == nil {
		fields["resultType"] = wire.Quote(completeKind)
	}
	kind, _ := fields.Text("resultType")
	outcome := findOutcome(method.Outcomes, kind)
	if outcome == nil {
		return refuse(UnknownKind, fmt.Errorf("the result has the unknown kind %.80s", string(fields["resultType"])))
	}
	isCacheable := method.Cacheable && kind == completeKind
	fields = applyCacheHints(fields, outcome.Result, isCacheable)
	if isCacheable && fields["ttlMs"][0] == '-' {
		// The specification tells clients to read a negative time to live as 0.
		fields["ttlMs"] = json.RawMessage("0")
	}
	value, issue := outcome.Result.read(fields, resultEnvelope)
	if issue != nil {
		return refuse(Malformed, fmt.Errorf("the result is malformed: %w", issue))
	}
	return value, nil
}

func (session *Session) complete(ctx context.Context, extension *Extension, method *Method, open *exchange) (any, error) {
	if method.NameHeader != "" {
		open.name, open.hasName = readName(open.params, method.NameHeader)
	}
	open.streams = method.Streams
	fields, err := session.send(ctx, open)
	if err != nil {
		return nil, extension.recogniseError(err)
	}
	open.nextCursor = fields["nextCursor"]
	return readResult(method, fields)
}

// CallMethod calls one of an extension's methods. R is the type that all its outcomes have.
func CallMethod[R any](ctx context.Context, session *Session, extension *Extension, method *Method, params any) (none R, err error) {
	open, err := session.prepare(extension, method.Name, method.When, method.Params, params)
	if err != nil {
		return none, err
	}
	return cast[R](session.complete(ctx, extension, method, open))
}

func cast[R any](value any, err error) (none R, _ error) {
	if err != nil {
		return none, err
	}
	return value.(R), nil
}

// Added is the params that an extension adds to one call. They may be a nil pointer.
type Added struct {
	Fields *Fields
	Params any
}

// CallCore calls a core method with an extension declared, and accepts the result kinds that it adds.
func CallCore[R any](ctx context.Context, session *Session, extension *Extension, method *Method, params any, added ...Added) (none R, err error) {
	open, err := session.newExchange(extension, method.Name)
	if err != nil {
		return none, err
	}
	if open.params, err = encodeParams(method.Name, method.Params, params); err != nil {
		return none, err
	}
	for _, each := range added {
		given, err := each.Fields.Payload.write(each.Params)
		if given = given.Pick(each.Fields.Names...); err == nil && len(given) == 0 {
			continue
		}
		if issue := each.Fields.Payload.validate(given, nil); err == nil && issue != nil {
			err = issue
		}
		if err != nil {
			return none, &ClientError{Reason: InvalidParams, Method: method.Name, Cause: err}
		}
		// A server without the extension would ignore them in silence.
		if _, err := session.findSettings(extension); err != nil {
			return none, &ClientError{Reason: Unsupported, Method: method.Name, Cause: err}
		}
		open.params = overlay(open.params, given)
	}
	return cast[R](session.complete(ctx, extension, method, open))
}

// Call makes any request, and decodes its complete result into a generated type, such as
// core.ListToolsResult. Unlike the SDK's own calls, it keeps the fields that extensions add.
// The params are anything that encodes as an object, or nil. It does not validate the result.
func Call[R any](ctx context.Context, session *Session, method string, params any) (*R, error) {
	open, err := session.newExchange(nil, method)
	if err != nil {
		return nil, err
	}
	encoded, err := json.Marshal(params)
	if err != nil {
		return nil, &ClientError{Reason: InvalidParams, Method: method, Cause: err}
	}
	object := wire.ParseObject(encoded).Without()
	if open.params, err = encodeParams(method, NewPayload[wire.Object](wire.Check{}), &object); err != nil {
		return nil, err
	}
	described := &Method{Name: method, Outcomes: []Outcome{{Kind: completeKind, Result: NewPayload[R](wire.Check{}, resultEnvelope...)}}}
	return cast[*R](session.complete(ctx, &Extension{}, described, open))
}

// Pages gives each page of a method in turn, following nextCursor. It ends after the first error.
func Pages[R any](ctx context.Context, session *Session, extension *Extension, method *Method, params any) iter.Seq2[R, error] {
	return func(yield func(R, error) bool) {
		var none R
		seen := map[string]bool{}
		var cursor json.RawMessage
		for {
			open, err := session.prepare(extension, method.Name, method.When, method.Params, params)
			if err != nil {
				yield(none, err)
				return
			}
			if cursor != nil {
				open.params["cursor"] = cursor
			}
			seen[string(open.params["cursor"])] = true
			page, err := cast[R](session.complete(ctx, extension, method, open))
			if !yield(page, err) || err != nil {
				return
			}
			if cursor = open.nextCursor; cursor == nil || string(cursor) == "null" {
				return
			}
			if seen[string(cursor)] {
				yield(none, &ClientError{Reason: Malformed, Method: method.Name, Cause: errors.New("nextCursor repeats an earlier cursor")})
				return
			}
		}
	}
}

// Notify sends one of the notifications that an extension's client may.
func Notify(ctx context.Context, session *Session, extension *Extension, notification *Notification, params any) error {
	open, err := session.prepare(extension, notification.Name, "", notification.Params, params)
	if err != nil {
		return err
	}
	open.vehicle = progressMethod
	progress := &mcp.ProgressNotificationParams{ProgressToken: 0}
	if !session.Legacy {
		progress.Meta = mcp.Meta{mcp.MetaKeyProtocolVersion: session.MCP.InitializeResult().ProtocolVersion}
	}
	return session.MCP.NotifyProgress(open.begin(ctx), progress)
}
