package mcpext

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"generated/mcpext/wire"
)

// Handler answers a method or hears a notification. Its params and its result have the payloads' types.
type Handler func(ctx context.Context, params any) (any, error)

// Plugin is one server's instance of an extension. A generated package makes it.
type Plugin struct {
	Extension *Extension
	// Settings are advertised unless FindSettings is set.
	Settings any
	// FindSettings gives the settings for one request, or false to switch the plugin off for it.
	FindSettings func(ctx context.Context) (any, bool)
	// Handlers has a function for each method and each client's notification, by wire name.
	Handlers map[string]Handler

	// Accept narrows a filter to what the caller may hear, or gives false for none of it.
	Accept func(ctx context.Context, filter any) (any, bool, error)
	// Matches says whether a published notification is for a subscription with this filter.
	Matches func(ctx context.Context, filter, notification any) bool
	// Opened feeds one subscription until its context ends.
	Opened func(ctx context.Context, filter any, to Sender) error

	server      *Server
	advertised  wire.Object
	lock        sync.RWMutex
	subscribers map[*subscriber]struct{}
}

// Mountable is what a generated package's Extension function returns.
type Mountable interface {
	// Plugin is for [NewServer].
	Plugin() *Plugin
}

// mount panics on a mistake in the program, as the SDK does for a malformed tool.
func (server *Server) mount(plugin *Plugin) {
	extension := plugin.Extension
	refuse := func(format string, arguments ...any) {
		panic(fmt.Sprintf("mcpext: cannot mount %q: ", extension.ID) + fmt.Sprintf(format, arguments...))
	}
	if plugin.server != nil || server.findPlugin(extension) != nil {
		refuse("it is mounted already")
	}
	for _, other := range server.plugins {
		if name := findSharedField(extension.Filter, other.Extension.Filter); name != "" {
			refuse("%q adds the field %q to the filter too", other.Extension.ID, name)
		}
		for method, added := range extension.AddedParams {
			if name := findSharedField(added, other.Extension.AddedParams[method]); name != "" {
				refuse("%q adds the param %q to %s too", other.Extension.ID, name, method)
			}
		}
	}
	if plugin.FindSettings == nil {
		var err error
		if plugin.advertised, err = extension.completeSettings(extension.ServerSettings, plugin.Settings); err != nil {
			refuse("%v", err)
		}
	}
	plugin.server = server
	plugin.subscribers = map[*subscriber]struct{}{}
	server.plugins = append(server.plugins, plugin)
	server.hasFields = server.hasFields || extension.HasFields
	for _, method := range extension.Methods {
		if err := server.addMethod(method.Name); err != nil {
			refuse("%v", err)
		}
	}
	for _, notification := range extension.FromClient {
		server.hears[notification.Name] = true
	}
}

func findSharedField(one, other *Fields) string {
	if one == nil || other == nil {
		return ""
	}
	for _, name := range one.Names {
		if slices.Contains(other.Names, name) {
			return name
		}
	}
	return ""
}

func (server *Server) findPlugin(extension *Extension) *Plugin {
	for _, plugin := range server.plugins {
		if plugin.Extension.ID == extension.ID {
			return plugin
		}
	}
	return nil
}
