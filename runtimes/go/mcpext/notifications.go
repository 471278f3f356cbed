package mcpext

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"generated/mcpext/wire"
)

// Sender sends notifications on one stream or subscription. It fails if the params are malformed, or the client has gone.
type Sender func(notification *Notification, params any) error

// encode checks the params of a notification that this side sends.
func (notification *Notification) encode(params any) (wire.Object, error) {
	fields, err := notification.Params.write(params)
	if err != nil {
		return nil, fmt.Errorf("invalid params for %s: %w", notification.Name, err)
	}
	// A schema may require the subscription's id, so a stand-in is there for the check.
	if issue := notification.Params.validate(tie(fields, json.RawMessage("0")), paramsEnvelope); issue != nil {
		return nil, fmt.Errorf("invalid params for %s: %w", notification.Name, issue)
	}
	return fields, nil
}

// tie names the open request that a notification belongs to, since stdio has one channel for all.
func tie(params wire.Object, id json.RawMessage) wire.Object {
	return params.With("_meta", params.Object("_meta").With(mcp.MetaKeySubscriptionID, id).JSON())
}

func encodeID(id jsonrpc.ID) json.RawMessage {
	// An id is a string or an integer, and either can be encoded.
	encoded, _ := json.Marshal(id.Raw())
	return encoded
}

// OpenStream gives the sender of the request that a handler is serving. It waits for a slow client.
// If a notification is not sent, the request fails, whatever the handler returns.
func OpenStream(ctx context.Context) Sender {
	request := RequestFrom(ctx)
	return func(notification *Notification, params any) error {
		if request == nil {
			return errors.New("a stream needs the context of a request")
		}
		fields, err := notification.encode(params)
		if err == nil {
			err = notify(ctx, request.Session, notification.Name, tie(fields, encodeID(request.id)))
		}
		if err != nil {
			// The SDK's error holds one of its own for the wire, which must not pass for the handler's.
			err = fmt.Errorf("sending %s: %v", notification.Name, err)
			request.missed.CompareAndSwap(nil, &err)
		}
		return err
	}
}

// Notify sends a notification to the legacy client whose request the context belongs to.
// A modern connection cannot carry one, and a client that must declare the extension and has not gets none.
func (plugin *Plugin) Notify(ctx context.Context, notification *Notification, params any) error {
	request := RequestFrom(ctx)
	if request == nil || !request.Legacy {
		return fmt.Errorf("%s needs the context of a request on a legacy connection", notification.Name)
	}
	fields, err := notification.encode(params)
	if err != nil || !plugin.mayHear(request.capabilities) {
		return err
	}
	return notify(ctx, request.Session, notification.Name, fields)
}

// Broadcast sends a notification to every legacy client that may hear it. The error joins those of the clients that it did not reach.
func (plugin *Plugin) Broadcast(notification *Notification, params any) error {
	fields, err := notification.encode(params)
	if err != nil || plugin.server == nil {
		return err
	}
	var group sync.WaitGroup
	var lock sync.Mutex
	for session, known := range plugin.server.peers.Range {
		if plugin.mayHear(known.(*peer).capabilities) {
			group.Go(func() {
				failure := notify(context.Background(), session.(*mcp.ServerSession), notification.Name, fields)
				lock.Lock()
				defer lock.Unlock()
				err = errors.Join(err, failure)
			})
		}
	}
	group.Wait()
	return err
}

func (plugin *Plugin) mayHear(capabilities wire.Object) bool {
	extension := plugin.Extension
	if declared := extension.findSettings(capabilities, true); declared != nil {
		return !extension.hasOtherRevision(extension.ClientSettings, declared)
	}
	return !extension.ClientMustDeclare && extension.Legacy != LegacyWithheld
}
