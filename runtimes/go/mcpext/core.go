package mcpext

import (
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"generated/mcpext/wire"
)

// What the stages do to the requests and results of the core's own methods.

// normalise gives a legacy request the _meta of a modern one, since a schema that is built on the core's
// requires it. It also spells each URI as its resource is found, so that a rule sees what is served.
func (server *Server) normalise(ctx context.Context, request *Request, sent mcp.Request) error {
	if request.Legacy {
		meta := request.params.Object("_meta").With(mcp.MetaKeyProtocolVersion, wire.Quote(request.version))
		meta[mcp.MetaKeyClientCapabilities] = request.capabilities.JSON()
		request.params = request.params.With("_meta", meta.JSON())
	}
	var uris []*string
	switch params := sent.GetParams().(type) {
	case *mcp.ReadResourceParams:
		uris = append(uris, &params.URI)
	case *mcp.SubscribeParams:
		uris = append(uris, &params.URI)
	case *mcp.UnsubscribeParams:
		uris = append(uris, &params.URI)
	case *mcp.SubscriptionsListenParams:
		if request.Legacy {
			return errMethodNotFound
		}
		for index := 0; params.Notifications != nil && index < len(params.Notifications.ResourceSubscriptions); index++ {
			uris = append(uris, &params.Notifications.ResourceSubscriptions[index])
		}
	}
	var listed map[string]string
	for _, uri := range uris {
		normal := NormaliseURI(*uri)
		if normal == *uri {
			continue
		}
		if listed == nil {
			listed = server.listURIs(ctx, request)
		}
		if *uri = listed[normal]; *uri == "" {
			*uri = normal
		}
	}
	return nil
}

// listURIs gives each resource's URI as it is registered, by its normal spelling.
func (server *Server) listURIs(ctx context.Context, request *Request) map[string]string {
	uris := map[string]string{}
	for params := new(mcp.ListResourcesParams); ; {
		result, err := server.sdk(ctx, "resources/list", &mcp.ListResourcesRequest{Session: request.Session, Params: params})
		page, _ := result.(*mcp.ListResourcesResult)
		if err != nil || page == nil {
			return uris
		}
		for _, resource := range page.Resources {
			uris[NormaliseURI(resource.URI)] = resource.URI
		}
		if params.Cursor = page.NextCursor; params.Cursor == "" {
			return uris
		}
	}
}

var (
	percentEscape = regexp.MustCompile(`%([0-9A-Fa-f]{2})?`)
	unreserved    = regexp.MustCompile(`^[\w.~-]$`)
)

// NormaliseURI gives the one spelling of all the URIs that mean the same (RFC 3986, section 6.2.2).
// The scheme is in lower case, "." and ".." are resolved, and letters, digits and "-._~" are never escaped.
func NormaliseURI(uri string) string {
	unescaped := percentEscape.ReplaceAllStringFunc(uri, func(escape string) string {
		code, err := strconv.ParseUint(escape[1:], 16, 8)
		if err != nil {
			// Otherwise "%%36%38" would become "%68", which is "h" to the next reader.
			return "%25"
		}
		if character := string(rune(code)); unreserved.MatchString(character) {
			return character
		}
		return strings.ToUpper(escape)
	})
	parsed, err := url.Parse(unescaped)
	if err != nil || !parsed.IsAbs() {
		return unescaped
	}
	return parsed.ResolveReference(parsed).String()
}

// decorate adds to one of the SDK's results what the extensions add to it.
func (request *Request) decorate(result mcp.Result) (mcp.Result, error) {
	switch typed := result.(type) {
	case *mcp.InitializeResult:
		return result, request.advertise(typed.Capabilities)
	case *mcp.DiscoverResult:
		for _, plugin := range request.server.plugins {
			if plugin.FindSettings != nil {
				typed.CacheScope = "private"
			}
		}
		return result, request.advertise(typed.Capabilities)
	case *mcp.ListToolsResult:
		return request.liftFields(result, "tools")
	case *mcp.ListPromptsResult:
		return request.liftFields(result, "prompts")
	case *mcp.ListResourcesResult:
		return request.liftFields(result, "resources")
	case *mcp.CallToolResult, *mcp.GetPromptResult, *mcp.ReadResourceResult:
		if value, ok := result.GetMeta()[carriedKey]; ok {
			return nil, fmt.Errorf("the result is a %T, which no mounted extension adds to this method", value)
		}
	}
	return result, nil
}

func (request *Request) advertise(capabilities *mcp.ServerCapabilities) error {
	for plugin, settings := range request.offered {
		extension := plugin.Extension
		place(extension, request.Legacy, settings, &capabilities.Extensions, &capabilities.Experimental)
		for _, name := range extension.Capabilities {
			// Decoding makes the capability if it is absent, and keeps what it has.
			if err := json.Unmarshal(wire.Object{name: []byte("{}")}.JSON(), capabilities); err != nil {
				return err
			}
		}
	}
	return nil
}

// place puts an extension's settings under the capability by which a connection negotiates it.
func place(extension *Extension, isLegacy bool, settings wire.Object, extensions, experimental *map[string]any) {
	into := map[string]*map[string]any{"extensions": extensions, "experimental": experimental}[extension.findCapability(isLegacy)]
	if into == nil {
		return
	}
	// The map may be the author's own.
	copied := map[string]any{extension.ID: settings}
	for id, other := range *into {
		if id != extension.ID {
			copied[id] = other
		}
	}
	*into = copied
}

// fieldsKey is where the _meta of one of the SDK's tools, resources or prompts holds its added fields.
const fieldsKey = "mcpext/fields"

// liftFields moves the added fields of each listed entry out of its _meta.
func (request *Request) liftFields(result mcp.Result, key string) (mcp.Result, error) {
	if !request.server.hasFields {
		return result, nil
	}
	encoded, err := json.Marshal(result)
	if err != nil {
		return nil, err
	}
	fields := wire.ParseObject(encoded)
	var entries []wire.Object
	if err := wire.Unmarshal(fields[key], &entries); err != nil {
		return nil, err
	}
	for index, entry := range entries {
		meta := entry.Object("_meta")
		if meta[fieldsKey] == nil {
			continue
		}
		if entry["_meta"] = meta.Without(fieldsKey).JSON(); len(meta) == 1 {
			delete(entry, "_meta")
		}
		entries[index] = addFields(entry, meta.Object(fieldsKey))
	}
	if fields[key], err = wire.Marshal(&entries); err != nil {
		return nil, err
	}
	if !request.Legacy {
		fields["resultType"] = wire.Quote(completeKind)
	}
	return &rawResult{fields: fields}, nil
}

// addFields joins two objects, and the annotations inside them.
func addFields(entry, added wire.Object) wire.Object {
	joined := overlay(entry, added)
	if added["annotations"] != nil {
		joined["annotations"] = overlay(entry.Object("annotations"), added.Object("annotations")).JSON()
	}
	return joined
}
