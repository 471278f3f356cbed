package mcpext

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"runtime/debug"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"generated/mcpext/wire"
)

// Every request passes these stages in this order, on every connection:
//
//	authenticate           the author's HTTP middleware, such as auth.RequireBearerToken
//	read within limits     http.go
//	normalise              runStages, from here on
//	negotiate
//	check params
//	around                 the author's receiving middleware
//	handle                 Server.handle
//	check the result
//	answer

func (server *Server) runStages(around mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, sent mcp.Request) (result mcp.Result, err error) {
		defer func() {
			if thrown := recover(); thrown != nil {
				result, err = nil, describePanic(thrown)
			}
			if err != nil {
				result, err = nil, server.toPublicError(ctx, method, err)
			}
		}()

		message, release := server.findMessage(sent)
		defer release()
		isCall := sent.GetID().IsValid()
		if message == nil && isCall {
			return nil, errors.New("serve this server with its Handler or Run, and not through the SDK's own")
		}
		if !isCall && (message == nil || !server.hears[message.method]) {
			return around(ctx, method, sent)
		}
		method = message.method

		request := server.newRequest(message, sent)
		ctx = context.WithValue(ctx, requestKey{}, request)
		if err := server.normalise(ctx, request, sent); err != nil {
			return nil, err
		}
		if err := request.negotiate(ctx); err != nil {
			return nil, err
		}
		if !isCall {
			return nil, request.hear(ctx)
		}
		if err := request.admit(); err != nil {
			failure := new(jsonrpc.Error)
			message.hasWrongHeader.Store(errors.As(err, &failure) && failure.Code == mcp.CodeHeaderMismatch)
			return nil, err
		}
		if err := request.checkParams(); err != nil {
			return nil, err
		}
		if result, err = around(ctx, method, sent); err != nil {
			return nil, err
		}
		return request.checkResult(result)
	}
}

// handle is the innermost middleware.
func (server *Server) handle(ctx context.Context, method string, sent mcp.Request) (mcp.Result, error) {
	request := RequestFrom(ctx)
	switch {
	case request == nil && sent.GetID().IsValid():
		return nil, errors.New("serve this server with its Handler or Run, and pass each request's context on")
	case request == nil:
		return server.sdk(ctx, method, sent)
	case request.method != nil:
		value, err := request.owner.Handlers[method](ctx, request.typedParams)
		return &carriedResult{value: value}, err
	case method == listenMethod:
		return request.listen(ctx, sent)
	case method == "initialize":
		return request.openSession(ctx, sent)
	}
	return server.sdk(ctx, method, sent)
}

func describePanic(thrown any) error {
	return fmt.Errorf("panic: %v\n%s", thrown, debug.Stack())
}

// toPublicError gives what the client may see of an error. An unexpected one is reported, and its text is kept back.
func (server *Server) toPublicError(ctx context.Context, method string, err error) (public error) {
	public = &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: "Internal error"}
	defer func() {
		// The methods of an error that is a nil pointer panic.
		if thrown := recover(); thrown != nil {
			server.report(ctx, method, fmt.Errorf("the error, a %T, cannot be read: %w", err, describePanic(thrown)))
		}
	}()
	deliberate := server.findDeliberate(method, err)
	hasLeft := ctx.Err() != nil && (errors.Is(err, ctx.Err()) || errors.Is(err, context.Cause(ctx)))
	// A notification has no answer, so the report is all that anyone learns of its error.
	if !hasLeft && (deliberate == nil || server.hears[method]) {
		server.report(ctx, method, describeUnsent(err))
	}
	return cmp.Or(deliberate, public)
}

// findDeliberate gives the error that was meant for the client, or nil. One that another
// server sent to this one is not, and the SDK's client wraps each of those.
func (server *Server) findDeliberate(method string, err error) error {
	if own := new(publicError); errors.As(err, &own) {
		return own.failure
	}
	var failure *jsonrpc.Error
	if !errors.As(err, &failure) {
		return nil
	}
	// The SDK words its own errors by adding to a bare one.
	isWordedBySDK := !server.methods[method] && failure.Data == nil && strings.HasPrefix(err.Error(), failure.Message)
	if err == error(failure) || isWordedBySDK {
		return err
	}
	return nil
}

// describeUnsent adds why a declared error could not be sent, which its own text does not say.
func describeUnsent(err error) error {
	var issue *wire.Issue
	if errors.As(err, &issue) && !strings.Contains(err.Error(), issue.Error()) {
		return fmt.Errorf("%w (its data is invalid: %v)", err, issue)
	}
	return err
}

// addMethod tells the SDK of a method, since it refuses any that it does not know before middleware runs.
func (server *Server) addMethod(name string) error {
	server.methods[name] = true
	return mcp.AddReceivingCustomMethod(server.MCP, name, func(context.Context, *mcp.ServerSession, *mcp.ParamsBase) (*mcp.ResultBase, error) {
		return nil, errMethodNotFound
	})
}

// admit chooses the plugin that serves a request for an extension's method, and refuses one that may not use it.
func (request *Request) admit() error {
	name := request.Method
	if !request.server.methods[name] {
		return nil
	}
	var candidates []candidate
	for _, plugin := range request.server.plugins {
		method := plugin.Extension.findMethod(name)
		if settings := request.offered[plugin]; method != nil && settings != nil && isOn(settings, method.When) {
			candidates = append(candidates, candidate{plugin, method.ClientMustDeclare})
		}
	}
	chosen, err := request.choose(candidates)
	if err != nil {
		return err
	}
	request.owner, request.method = chosen.plugin, chosen.plugin.Extension.findMethod(name)
	if err := request.checkNameHeader(); err != nil {
		return err
	}
	return request.checkUsable(chosen)
}

// checkNameHeader allows a missing header, since not every SDK's client can send one for an extension's method.
func (request *Request) checkNameHeader() error {
	param := request.method.NameHeader
	if param == "" || request.Legacy {
		return nil
	}
	inBody, _ := readName(request.params, param)
	for _, header := range request.Header.Values("Mcp-Name") {
		if encoded, ok := strings.CutPrefix(header, base64Prefix); ok && strings.HasSuffix(encoded, base64Suffix) {
			decoded, _ := base64.StdEncoding.DecodeString(strings.TrimSuffix(encoded, base64Suffix))
			header = string(decoded)
		}
		if header != inBody {
			return NewError(mcp.CodeHeaderMismatch, fmt.Sprintf("The Mcp-Name header does not match the param %q", param), nil)
		}
	}
	return nil
}

const base64Prefix, base64Suffix = "=?base64?", "?="

// readName gives a param as the text of the Mcp-Name header, if it is a string, a number or a boolean.
func readName(params wire.Object, param string) (string, bool) {
	if text, ok := params.Text(param); ok {
		return text, true
	}
	raw := string(params[param])
	return raw, raw != "" && !strings.ContainsAny(raw[:1], "n[{")
}

func (request *Request) checkParams() error {
	if request.method != nil {
		var issue *wire.Issue
		if request.typedParams, issue = request.method.Params.read(request.params, paramsEnvelope); issue != nil {
			return newParamsError(request.Method, issue)
		}
		return nil
	}
	request.added = map[*Fields]any{}
	for _, plugin := range request.server.plugins {
		fields, isNeeded := plugin.Extension.AddedParams[request.Method], false
		given := request.params
		if request.Method == listenMethod {
			fields, isNeeded, given = plugin.Extension.Filter, plugin.Extension.ClientMustDeclare, given.Object("notifications")
		}
		if fields == nil || request.offered[plugin] == nil {
			continue
		}
		if given = given.Pick(fields.Names...); len(given) == 0 {
			continue
		}
		if err := request.checkUsable(candidate{plugin, isNeeded}); err != nil {
			return err
		}
		value, issue := fields.Payload.read(given, nil)
		if issue != nil {
			return newParamsError(request.Method, issue)
		}
		request.added[fields] = value
	}
	return nil
}

// hear runs the listener of a client's notification.
func (request *Request) hear(ctx context.Context) error {
	var candidates []candidate
	for _, plugin := range request.server.plugins {
		if findNotification(plugin.Extension.FromClient, request.Method) != nil && request.offered[plugin] != nil {
			candidates = append(candidates, candidate{plugin, plugin.Extension.ClientMustDeclare})
		}
	}
	chosen, err := request.choose(candidates)
	if err != nil {
		return err
	}
	// Outside a legacy session a notification need not declare anything, and then sending it counts as that.
	if request.capabilities != nil {
		if err := request.checkUsable(chosen); err != nil {
			return err
		}
	}
	params, issue := findNotification(chosen.plugin.Extension.FromClient, request.Method).Params.read(request.params, paramsEnvelope)
	if issue != nil {
		return newParamsError(request.Method, issue)
	}
	_, err = chosen.plugin.Handlers[request.Method](ctx, params)
	return err
}

// carriedResult is a result of a generated type, on its way through the author's middleware.
type carriedResult struct {
	mcp.ResultBase
	value any
}

func (result *carriedResult) MarshalJSON() ([]byte, error) { return json.Marshal(result.value) }

// carriedKey is where one of the SDK's results holds a result of a generated type.
const carriedKey = "mcpext/result"

// Carry gives one of the SDK's results that stands for a result kind which an extension adds.
func Carry[R any, P interface {
	*R
	mcp.Result
}](value any) P {
	result := P(new(R))
	result.SetMeta(map[string]any{carriedKey: value})
	if read, ok := any(result).(*mcp.ReadResourceResult); ok {
		// The SDK refuses a result with no contents.
		read.Contents = []*mcp.ResourceContents{}
	}
	return result
}

// checkResult gives a result with its envelope filled in, or fails if it must not be sent.
func (request *Request) checkResult(result mcp.Result) (mcp.Result, error) {
	if missed := request.missed.Load(); missed != nil {
		return nil, fmt.Errorf("a notification of the stream was not sent: %v", *missed)
	}
	carried, isCarried := result.(*carriedResult)
	if request.method != nil {
		if !isCarried {
			return nil, fmt.Errorf("the result is a %T, which is not one of the method's", result)
		}
		return request.checkOutcome(carried.value, carried.Meta, request.owner, request.method.Outcomes)
	}
	// Reading the _meta of the SDK's empty result panics, so only those results are looked at that can be carriers.
	for _, plugin := range request.server.plugins {
		outcomes := plugin.Extension.AddedOutcomes[request.Method]
		if outcomes == nil || result == nil {
			continue
		}
		if value, ok := result.GetMeta()[carriedKey]; ok && findOutcomeByType(outcomes, value) != nil {
			delete(result.GetMeta(), carriedKey)
			return request.checkOutcome(value, result.GetMeta(), plugin, outcomes)
		}
	}
	decorated, err := request.decorate(result)
	// The SDK sends cache hints to every client, but the older revisions do not have them.
	if _, hasHints := result.(mcp.CacheableResult); hasHints && request.Legacy && err == nil {
		encoded, err := json.Marshal(decorated)
		return &rawResult{fields: wire.ParseObject(encoded).Without("ttlMs", "cacheScope")}, err
	}
	return decorated, err
}

func findOutcomeByType(outcomes []Outcome, value any) *Outcome {
	for index := range outcomes {
		if outcomes[index].Result.holds(value) {
			return &outcomes[index]
		}
	}
	return nil
}

func (request *Request) checkOutcome(value any, meta mcp.Meta, plugin *Plugin, outcomes []Outcome) (mcp.Result, error) {
	outcome := findOutcomeByType(outcomes, value)
	if value == nil || (outcome != nil && reflect.ValueOf(value).IsNil()) {
		return nil, errors.New("the handler returned neither a result nor an error")
	}
	if outcome == nil {
		return nil, fmt.Errorf("the result is a %T, which is not one of the method's", value)
	}
	fields, err := outcome.Result.write(value)
	if err != nil {
		return nil, fmt.Errorf("the result was not sent: %w", err)
	}
	isComplete := outcome.Kind == completeKind
	if !isComplete && request.Legacy {
		return nil, request.newLegacyError(fmt.Sprintf("A result of the kind %q", outcome.Kind))
	}
	owner := plugin
	if outcome.Owner != "" {
		owner = request.server.findPlugin(&Extension{ID: outcome.Owner})
	}
	if !isComplete && request.negotiated[owner] == nil {
		return nil, fmt.Errorf("the result was not sent: its kind is %q, and the request did not declare %q", outcome.Kind, owner.Extension.ID)
	}

	fields["resultType"] = wire.Quote(outcome.Kind)
	isCacheable := isComplete && request.method != nil && request.method.Cacheable
	fields = applyCacheHints(fields, outcome.Result, isCacheable)
	issue := outcome.Result.validate(fields, resultEnvelope)
	if issue == nil {
		issue = findEnvelopeIssue(fields, isCacheable)
	}
	if issue != nil {
		return nil, fmt.Errorf("the result was not sent: %w", issue)
	}
	if request.Legacy {
		delete(fields, "resultType")
		if isCacheable {
			fields = fields.Without(cacheHints...)
		}
	}
	return &rawResult{mcp.ResultBase{Meta: meta}, fields}, nil
}

// applyCacheHints fills in the hints of a cacheable result, and removes them from any other unless its schema declares them.
func applyCacheHints(fields wire.Object, payload Payload, isCacheable bool) wire.Object {
	if !isCacheable {
		return payload.hide(fields, cacheHints)
	}
	if fields["ttlMs"] == nil {
		fields["ttlMs"] = json.RawMessage("0")
	}
	if fields["cacheScope"] == nil {
		fields["cacheScope"] = wire.Quote("private")
	}
	return fields
}

// findEnvelopeIssue holds the protocol's fields to its rules, whether or not a schema repeats them.
func findEnvelopeIssue(fields wire.Object, isCacheable bool) *wire.Issue {
	if fields["_meta"] != nil && fields.Object("_meta") == nil {
		return &wire.Issue{Path: []any{"_meta"}, Message: "must be an object"}
	}
	if !isCacheable {
		return nil
	}
	if wire.Unmarshal(fields["ttlMs"], new(uint64)) != nil {
		return &wire.Issue{Path: []any{"ttlMs"}, Message: "must be an integer, 0 or more"}
	}
	if scope, _ := fields.Text("cacheScope"); scope != "public" && scope != "private" {
		return &wire.Issue{Path: []any{"cacheScope"}, Message: `must be "public" or "private"`}
	}
	return nil
}

// rawResult is a result as JSON. The SDK adds to its Meta.
type rawResult struct {
	mcp.ResultBase
	fields wire.Object
}

func (result *rawResult) MarshalJSON() ([]byte, error) { return joinMeta(result.fields, result.Meta) }

func (result *rawResult) UnmarshalJSON(data []byte) error {
	result.fields = wire.ParseObject(append([]byte{}, data...))
	return nil
}

// joinMeta encodes a message whose _meta gains the keys that it does not have yet.
func joinMeta(fields wire.Object, meta mcp.Meta) ([]byte, error) {
	if len(meta) == 0 {
		return fields.JSON(), nil
	}
	encoded, err := json.Marshal(meta)
	if err != nil {
		return nil, err
	}
	if fields["_meta"] != nil {
		encoded = overlay(wire.ParseObject(encoded), fields.Object("_meta")).JSON()
	}
	return fields.With("_meta", encoded).JSON(), nil
}

// overlay gives a new object with the fields of both. Those of the second win.
func overlay(first, second wire.Object) wire.Object {
	joined := first.Without()
	maps.Copy(joined, second)
	return joined
}
