package mcpext

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"generated/mcpext/wire"
)

// Request is a request that is being served, with what it has negotiated.
type Request struct {
	Method string
	// Legacy is whether the connection opened with initialize.
	Legacy bool
	// Caller is the verified token, or nil.
	Caller *auth.TokenInfo
	// Header is the HTTP request's. It has none of the client's on stdio.
	Header  http.Header
	Session *mcp.ServerSession

	server  *Server
	id      jsonrpc.ID
	version string
	// params are as they came, with the _meta of a modern request.
	params wire.Object
	// capabilities are the client's, unchecked.
	capabilities wire.Object
	// offered has the settings of each plugin that is on for this request.
	offered map[*Plugin]wire.Object
	// negotiated has the client's settings for each of those that it declares in the same revision.
	negotiated map[*Plugin]wire.Object

	// owner and method are set for an extension's method.
	owner       *Plugin
	method      *Method
	typedParams any
	// added has the checked params or filter fields that each extension adds to a core method.
	added map[*Fields]any
	// missed is why a notification of the request's stream was not sent.
	missed atomic.Pointer[error]
	// subscription is set once a request to listen has been accepted.
	subscription *subscription
}

type requestKey struct{}

// RequestFrom gives the request that a context belongs to, or nil. It works in
// an extension's handlers, in the SDK's handlers of tools, and in middleware.
func RequestFrom(ctx context.Context) *Request {
	request, _ := ctx.Value(requestKey{}).(*Request)
	return request
}

// MarshalJSON gives the params as they came, so that a [MetaKey] can be read from a request.
func (request *Request) MarshalJSON() ([]byte, error) { return request.params.JSON(), nil }

// peer is what a legacy client said in initialize.
type peer struct {
	version      string
	capabilities wire.Object
}

func (server *Server) newRequest(message *message, sent mcp.Request) *Request {
	request := &Request{
		Method:  message.method,
		Caller:  sent.GetExtra().TokenInfo,
		Header:  sent.GetExtra().Header,
		Session: sent.GetSession().(*mcp.ServerSession),
		server:  server,
		id:      sent.GetID(),
		params:  message.params,
	}
	meta := request.params.Object("_meta")
	request.version, _ = meta.Text(mcp.MetaKeyProtocolVersion)
	request.capabilities = meta.Object(mcp.MetaKeyClientCapabilities)
	if request.version >= modernVersion {
		return request
	}
	if known, ok := server.peers.Load(request.Session); ok {
		request.Legacy, request.version, request.capabilities = true, known.(*peer).version, known.(*peer).capabilities
	} else if request.id.IsValid() {
		// This is initialize, or a request of a server that keeps no sessions.
		request.Legacy, request.capabilities = true, request.params.Object("capabilities")
		request.version, _ = request.params.Text("protocolVersion")
	}
	return request
}

// openSession answers initialize, and remembers what the client declared for as long as the session lasts.
func (request *Request) openSession(ctx context.Context, sent mcp.Request) (mcp.Result, error) {
	const maxWeight = 1 << 20
	server, caller := request.server, findBudgetKey(request.Caller, request.Header)
	if weighJSON(request.params.JSON()) > maxWeight {
		return nil, NewError(jsonrpc.CodeInvalidParams, "The params of initialize are too large to keep", nil)
	}
	if err := server.sessions.take(caller, 1); err != nil {
		return nil, err
	}
	result, err := server.sdk(ctx, request.Method, sent)
	if err != nil {
		server.sessions.giveBack(caller, 1)
		return nil, err
	}
	session := request.Session
	// The copy lets go of the request's body, which may be padded.
	capabilities := wire.ParseObject(request.capabilities.JSON())
	server.peers.Store(session, &peer{result.(*mcp.InitializeResult).ProtocolVersion, capabilities})
	go func() {
		_ = session.Wait() // How it ended is the SDK's to report.
		server.peers.Delete(session)
		server.sessions.giveBack(caller, 1)
	}()
	return result, nil
}

// findBudgetKey tells verified callers apart by their user, or else by their token. It is "" for any other.
func findBudgetKey(token *auth.TokenInfo, header http.Header) string {
	if token == nil {
		return ""
	}
	if token.UserID != "" {
		return "user " + token.UserID
	}
	return fmt.Sprintf("token %x", sha256.Sum256([]byte(header.Get("Authorization"))))
}

// negotiate intersects what the server offers with what the request declares.
func (request *Request) negotiate(ctx context.Context) error {
	plugins := request.server.plugins
	request.offered = make(map[*Plugin]wire.Object, len(plugins))
	request.negotiated = make(map[*Plugin]wire.Object, len(plugins))
	for _, plugin := range plugins {
		extension := plugin.Extension
		if extension.findCapability(request.Legacy) == "" {
			continue
		}
		// This comes first, since the server's settings may depend on the client's.
		declared := extension.findSettings(request.capabilities, request.Legacy)
		if declared != nil && !extension.hasOtherRevision(extension.ClientSettings, declared) {
			request.negotiated[plugin] = declared
		}
		settings := plugin.advertised
		if plugin.FindSettings != nil {
			given, isOn := plugin.FindSettings(ctx)
			if !isOn {
				delete(request.negotiated, plugin)
				continue
			}
			var err error
			if settings, err = extension.completeSettings(extension.ServerSettings, given); err != nil {
				return err
			}
		}
		request.offered[plugin] = settings
	}
	return nil
}

// Negotiated is whether the request declares an extension that the server offers to it, in the same revision.
func Negotiated(ctx context.Context, extension *Extension) bool {
	request := RequestFrom(ctx)
	return request != nil && request.negotiated[request.server.findPlugin(extension)] != nil
}

// Require gives the error -32021 unless the extension is negotiated.
func Require(ctx context.Context, extension *Extension) error {
	request := RequestFrom(ctx)
	if request == nil || request.server.findPlugin(extension) == nil {
		return fmt.Errorf("%q is required outside a request to a server that has it", extension.ID)
	}
	return request.checkUsable(candidate{request.server.findPlugin(extension), true})
}

// ClientSettings gives the client's settings, or nil unless the extension is negotiated and they fit their schema.
func ClientSettings[T any](ctx context.Context, extension *Extension) *T {
	if !Negotiated(ctx, extension) {
		return nil
	}
	request := RequestFrom(ctx)
	settings, err := extension.readPeerSettings(extension.ClientSettings, request.negotiated[request.server.findPlugin(extension)])
	if err != nil {
		return nil
	}
	return settings.(*T)
}

// AddedParams gives the params that an extension adds to a core method, or nil if the request has none of them.
func AddedParams[T any](ctx context.Context, fields *Fields) (params *T) {
	if request := RequestFrom(ctx); request != nil {
		params, _ = request.added[fields].(*T)
	}
	return params
}

// candidate is a plugin that could serve a message.
type candidate struct {
	plugin      *Plugin
	mustDeclare bool
}

// choose lets the declaration decide between extensions that define one method.
func (request *Request) choose(candidates []candidate) (candidate, error) {
	if len(candidates) == 0 {
		return candidate{}, errMethodNotFound
	}
	if len(candidates) == 1 {
		return candidates[0], nil
	}
	keep := func(among []candidate, test func(candidate) bool) []candidate {
		return slices.DeleteFunc(slices.Clone(among), func(each candidate) bool { return !test(each) })
	}
	declared := keep(candidates, func(each candidate) bool { return request.negotiated[each.plugin] != nil })
	// A request that declares an extension also declares those that it requires.
	meant := keep(declared, func(each candidate) bool {
		return !slices.ContainsFunc(declared, func(other candidate) bool {
			return other != each && other.plugin.Extension.needs(each.plugin.Extension)
		})
	})
	if len(meant) > 1 {
		ids, listed := listIDs(meant)
		message := fmt.Sprintf("The method %q is ambiguous: the request declares %s, which each define it. Declare only one", request.Method, listed)
		return candidate{}, NewError(jsonrpc.CodeInvalidParams, message, map[string]any{"reason": "ambiguous", "extensions": ids})
	}
	if len(meant) == 1 {
		return meant[0], nil
	}
	// The stage that follows refuses this one, and names both revisions.
	if others := keep(candidates, func(each candidate) bool { return request.findDeclared(each.plugin) != nil }); len(others) > 0 {
		return others[0], nil
	}
	if open := keep(candidates, func(each candidate) bool { return !each.mustDeclare }); len(open) == 1 {
		return open[0], nil
	}
	ids, listed := listIDs(candidates)
	data := request.describeRequired(candidates[0].plugin)
	data["reason"], data["extensions"] = "ambiguous", ids
	message := request.describeMissing("one of the extensions "+listed) + fmt.Sprintf(", which each define %q", request.Method)
	return candidate{}, NewError(mcp.CodeMissingRequiredClientCapabilities, message, data)
}

func listIDs(candidates []candidate) (ids []string, listed string) {
	for _, each := range candidates {
		ids = append(ids, each.plugin.Extension.ID)
	}
	return ids, `"` + strings.Join(ids, `" and "`) + `"`
}

func (request *Request) findDeclared(plugin *Plugin) wire.Object {
	return plugin.Extension.findSettings(request.capabilities, request.Legacy)
}

// checkUsable gives -32021 unless the request may use a plugin. Where a client need not declare
// it, one that declares another revision is still refused, since the two would misread each other.
func (request *Request) checkUsable(chosen candidate) error {
	plugin := chosen.plugin
	declared := request.findDeclared(plugin)
	if request.negotiated[plugin] != nil || (declared == nil && !chosen.mustDeclare) {
		return nil
	}
	subject := fmt.Sprintf("the extension %q", plugin.Extension.ID)
	if plugin.Extension.findCapability(request.Legacy) == "" {
		return request.newLegacyError("Using " + subject)
	}
	if request.offered[plugin] == nil {
		return fmt.Errorf("the server requires %s, which it does not advertise", subject)
	}
	message := request.describeMissing(subject)
	if declared != nil {
		message = fmt.Sprintf("The client declares %s of %s, and the server has %s",
			describeRevision(declared["revision"]), subject, describeRevision(request.offered[plugin]["revision"]))
	}
	return NewError(mcp.CodeMissingRequiredClientCapabilities, message, request.describeRequired(plugin))
}

func (request *Request) describeMissing(subject string) string {
	if request.Legacy {
		return "The client must declare " + subject + " in initialize"
	}
	return "The request must declare " + subject
}

// describeRequired is the data of -32021, which holds what a client must declare.
func (request *Request) describeRequired(plugin *Plugin) map[string]any {
	settings := wire.Object{plugin.Extension.ID: request.offered[plugin].Pick("revision").JSON()}
	return map[string]any{"requiredCapabilities": map[string]any{plugin.Extension.findCapability(request.Legacy): settings}}
}

// newLegacyError is -32022, for something that no legacy connection can carry.
func (request *Request) newLegacyError(subject string) error {
	message := fmt.Sprintf("%s needs revision %s of the protocol, and this connection uses %s", subject, modernVersion, request.version)
	return NewError(mcp.CodeUnsupportedProtocolVersion, message, map[string]any{"supported": []string{modernVersion}, "requested": request.version})
}
