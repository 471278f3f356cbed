package mcpext

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"generated/mcpext/wire"
)

// maxWaiting is how many notifications may wait for one client, or for one loop in a client.
const maxWaiting = 10_000

// subscription is one open request to listen, with the notifications that wait for its client.
type subscription struct {
	request *Request
	ctx     context.Context
	end     context.CancelCauseFunc
	caller  string
	// accepted are the extensions' fields of the acknowledged filter.
	accepted    wire.Object
	subscribers []*subscriber
	feeding     sync.WaitGroup

	lock    sync.Mutex
	waiting []waiting
	wake    chan struct{}
}

// waiting is a notification, or else the end of the subscription, which comes after all that was sent before.
type waiting struct {
	method string
	params wire.Object
	// bytes is what it has taken from the budget.
	bytes int
	end   error
	// sent is closed when it has been written, if anyone waits for that.
	sent chan struct{}
}

// subscriber is one plugin's part of a subscription.
type subscriber struct {
	plugin       *Plugin
	filter       any
	subscription *subscription
}

// errEnded ends a subscription with a result, which tells its client that it has missed nothing.
var errEnded = errors.New("the subscription has ended")

// listen serves subscriptions/listen. The SDK serves the core's part of the filter, and sends the acknowledgement.
func (request *Request) listen(ctx context.Context, sent mcp.Request) (mcp.Result, error) {
	server, caller := request.server, findBudgetKey(request.Caller, request.Header)
	if err := server.subscriptions.take(caller, 1); err != nil {
		return nil, err
	}
	defer server.subscriptions.giveBack(caller, 1)
	ctx, end := context.WithCancelCause(ctx)
	defer end(errEnded)
	open := &subscription{request: request, ctx: ctx, end: end, caller: caller, accepted: wire.Object{}, wake: make(chan struct{}, 1)}
	for _, plugin := range server.plugins {
		if err := open.accept(plugin); err != nil {
			return nil, err
		}
	}

	// Each plugin has its subscriber before the acknowledgement, so that nothing falls between that and the first delivery.
	for _, each := range open.subscribers {
		each.plugin.changeSubscribers(func(all map[*subscriber]struct{}) { all[each] = struct{}{} })
		defer each.plugin.changeSubscribers(func(all map[*subscriber]struct{}) { delete(all, each) })
	}
	if token := request.Caller; token != nil && !token.Expiration.IsZero() {
		defer time.AfterFunc(time.Until(token.Expiration), func() {
			end(newReasonedError("token_expired", "The subscription's token has expired. Listen again with a new one"))
		}).Stop()
	}
	defer context.AfterFunc(server.closing, func() { open.push(waiting{end: errEnded}) })()

	request.subscription = open
	result, err := server.sdk(ctx, listenMethod, sent)
	if err == nil && len(open.subscribers) > 0 {
		<-ctx.Done()
	}
	end(errEnded)
	// It counts against the limit until its last write has ended. Otherwise a client that never reads could open any number.
	open.feeding.Wait()
	open.drop()
	if cause := context.Cause(ctx); err == nil && cause != errEnded && !errors.Is(cause, context.Canceled) {
		return nil, cause
	}
	return result, err
}

func (plugin *Plugin) changeSubscribers(change func(map[*subscriber]struct{})) {
	plugin.lock.Lock()
	defer plugin.lock.Unlock()
	change(plugin.subscribers)
}

// accept narrows a plugin's part of the filter to what the caller may hear.
func (open *subscription) accept(plugin *Plugin) error {
	fields := plugin.Extension.Filter
	filter, isAsked := open.request.added[fields]
	if !isAsked {
		return nil
	}
	if plugin.Accept != nil {
		narrowed, isAccepted, err := plugin.Accept(open.ctx, filter)
		if err != nil || !isAccepted {
			return err
		}
		filter = narrowed
	} else if open.request.Caller != nil {
		const format = "The server has not said who may hear what: %q needs WithAccept to accept a verified caller's filter"
		return NewError(jsonrpc.CodeInternalError, fmt.Sprintf(format, plugin.Extension.ID), nil)
	}
	written, err := fields.Payload.write(filter)
	if written = written.Pick(fields.Names...); err != nil || len(written) == 0 {
		return err
	}
	open.accepted = overlay(open.accepted, written)
	open.subscribers = append(open.subscribers, &subscriber{plugin, filter, open})
	return nil
}

// extendAcknowledgement adds the extensions' fields to the SDK's acknowledgement, and then starts the deliveries.
func extendAcknowledgement(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, sent mcp.Request) (mcp.Result, error) {
		request := RequestFrom(ctx)
		if method != acknowledgedMethod || request == nil || request.subscription == nil {
			return next(ctx, method, sent)
		}
		open := request.subscription
		encoded, err := json.Marshal(sent.GetParams())
		if err != nil {
			return nil, err
		}
		params := wire.ParseObject(encoded)
		params["notifications"] = overlay(params.Object("notifications"), open.accepted).JSON()
		if err := notify(ctx, request.Session, method, params); err != nil {
			return nil, err
		}
		open.feeding.Go(open.deliver)
		for _, each := range open.subscribers {
			if each.plugin.Opened != nil {
				go each.feed()
			}
		}
		return nil, nil
	}
}

func (each *subscriber) feed() {
	open := each.subscription
	each.guard(func() error {
		return each.plugin.Opened(open.ctx, each.filter, func(notification *Notification, params any) error {
			fields, err := notification.encode(params)
			if err != nil {
				open.push(waiting{end: err})
				return err
			}
			sent := make(chan struct{})
			open.push(waiting{method: notification.Name, params: fields, sent: sent})
			select {
			case <-sent:
				return nil
			case <-open.ctx.Done():
				return open.ctx.Err()
			}
		})
	})
}

// guard runs the author's code for one subscription. If that fails, only that subscription ends.
func (each *subscriber) guard(work func() error) {
	defer func() {
		if thrown := recover(); thrown != nil {
			each.subscription.push(waiting{end: describePanic(thrown)})
		}
	}()
	if err := work(); err != nil {
		each.subscription.push(waiting{end: err})
	}
}

// Publish sends a notification to each subscription of this process that it matches. It does not wait for their clients.
func (plugin *Plugin) Publish(notification *Notification, params any) error {
	fields, err := notification.encode(params)
	if err != nil {
		return err
	}
	plugin.lock.RLock()
	subscribers := make([]*subscriber, 0, len(plugin.subscribers))
	for each := range plugin.subscribers {
		subscribers = append(subscribers, each)
	}
	plugin.lock.RUnlock()
	wrapped := notification.Wrap(params)
	for _, each := range subscribers {
		each.guard(func() error {
			if plugin.Matches(each.subscription.ctx, each.filter, wrapped) {
				each.subscription.push(waiting{method: notification.Name, params: fields})
			}
			return nil
		})
	}
	return nil
}

// push ends the subscription with an error if there is no room, since nothing may be dropped in silence.
func (open *subscription) push(entry waiting) {
	const entryBytes = 512
	open.lock.Lock()
	defer open.lock.Unlock()
	if open.ctx.Err() != nil {
		return
	}
	// A client that keeps up takes nothing from the budget, and so never suffers for one that does not.
	if len(open.waiting) > 0 && entry.end == nil {
		entry.bytes = entryBytes
		for _, value := range entry.params {
			entry.bytes += len(value)
		}
		if len(open.waiting) >= maxWaiting || open.request.server.backlogs.take(open.caller, entry.bytes) != nil {
			open.end(newReasonedError("overflow", "The client fell too far behind, and missed notifications"))
			open.dropLocked()
			return
		}
	}
	open.waiting = append(open.waiting, entry)
	select {
	case open.wake <- struct{}{}:
	default:
	}
}

func (open *subscription) pop() (entry waiting, ok bool) {
	open.lock.Lock()
	defer open.lock.Unlock()
	if len(open.waiting) == 0 {
		return entry, false
	}
	entry, open.waiting[0] = open.waiting[0], waiting{}
	open.waiting = open.waiting[1:]
	open.request.server.backlogs.giveBack(open.caller, entry.bytes)
	return entry, true
}

func (open *subscription) drop() {
	open.lock.Lock()
	defer open.lock.Unlock()
	open.dropLocked()
}

func (open *subscription) dropLocked() {
	for _, entry := range open.waiting {
		open.request.server.backlogs.giveBack(open.caller, entry.bytes)
	}
	open.waiting = nil
}

// deliver writes what waits, in order, until the subscription ends.
func (open *subscription) deliver() {
	id := encodeID(open.request.id)
	for open.ctx.Err() == nil {
		entry, ok := open.pop()
		switch {
		case !ok:
			select {
			case <-open.wake:
			case <-open.ctx.Done():
			}
		case entry.end != nil:
			open.end(entry.end)
		case notify(open.ctx, open.request.Session, entry.method, tie(entry.params, id)) != nil:
			open.end(newReasonedError("missed", "A notification could not be sent"))
		case entry.sent != nil:
			close(entry.sent)
		}
	}
}
