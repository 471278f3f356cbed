package mcpext

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"

	"generated/mcpext/wire"
)

var (
	errUntied = errors.New("a notification does not say which of several open requests it is for")
	// errLeft is why a feed stops when its own reader has had enough.
	errLeft = errors.New("the loop has ended")
)

// feed is the notifications that wait for one loop.
type feed struct {
	notifications []*Notification
	// isOfConnection is whether it hears those that belong to no request.
	isOfConnection bool
	// acknowledged is set for a subscription.
	acknowledged chan wire.Object

	ctx   context.Context
	stop  context.CancelCauseFunc
	items chan any
	// done is closed when no more can come. result and err are then set.
	done   chan struct{}
	result any
	err    error
}

func newFeed(ctx context.Context, notifications []*Notification) *feed {
	made := &feed{notifications: notifications, items: make(chan any, maxWaiting), done: make(chan struct{})}
	made.ctx, made.stop = context.WithCancelCause(ctx)
	return made
}

// run does the request that the notifications belong to, in the background.
func (feed *feed) run(router *router, request func(ctx context.Context) (any, error)) {
	router.lock.Lock()
	router.feeds[feed] = struct{}{}
	router.lock.Unlock()
	go func() {
		feed.result, feed.err = request(feed.ctx)
		cause := context.Cause(feed.ctx)
		// A notification that was refused or missed fails the call, although its result may have come.
		if failure := (*ClientError)(nil); errors.As(cause, &failure) || (cause != nil && feed.err != nil) {
			feed.err = cause
		}
		feed.stop(errLeft)
		router.lock.Lock()
		delete(router.feeds, feed)
		router.lock.Unlock()
		close(feed.done)
	}()
}

func (feed *feed) fail(err error) *feed {
	feed.err = err
	feed.stop(err)
	close(feed.done)
	return feed
}

func (feed *feed) takes(method string) bool {
	return findNotification(feed.notifications, method) != nil || (feed.acknowledged != nil && method == acknowledgedMethod)
}

// push may wait for the loop if the notification has a channel to itself. Otherwise waiting would hold up every other call.
func (feed *feed) push(method string, params wire.Object, mayWait bool) {
	if feed.ctx.Err() != nil {
		return
	}
	if method == acknowledgedMethod {
		select {
		case feed.acknowledged <- params.Object("notifications"):
		default:
		}
		return
	}
	notification := findNotification(feed.notifications, method)
	value, issue := notification.Params.read(params, paramsEnvelope)
	if issue != nil {
		feed.stop(&ClientError{Reason: Malformed, Method: method, Cause: fmt.Errorf("the notification is malformed: %w", issue)})
		return
	}
	if !mayWait && len(feed.items) == cap(feed.items) {
		feed.stop(&ClientError{Reason: Overflow, Method: method, Cause: fmt.Errorf("%d notifications are waiting for the loop", maxWaiting)})
		return
	}
	select {
	case feed.items <- notification.Wrap(value):
	case <-feed.ctx.Done():
	}
}

// Notifications are the notifications of a stream, a subscription or a legacy connection.
type Notifications[N any] struct{ feed *feed }

// All gives each notification in order. If they end with an error, that comes last.
// Leaving the loop early cancels the request.
func (notifications Notifications[N]) All() iter.Seq2[N, error] {
	feed := notifications.feed
	return func(yield func(N, error) bool) {
		for {
			var item any
			select {
			case item = <-feed.items:
			case <-feed.done:
				// What came before the end is still given.
				select {
				case item = <-feed.items:
				default:
					if feed.err != nil && feed.err != errLeft {
						yield(*new(N), feed.err)
					}
					return
				}
			}
			if !yield(item.(N), nil) {
				notifications.Close()
				return
			}
		}
	}
}

// Close cancels the request, if it is still open. A loop over it ends with no error.
func (notifications Notifications[N]) Close() { notifications.feed.stop(errLeft) }

// Stream is an open request, with its notifications and then its result.
type Stream[N, R any] struct{ Notifications[N] }

// Result waits for the result. It passes over the notifications that no loop has taken.
func (stream Stream[N, R]) Result() (R, error) {
	for range stream.All() {
	}
	if stream.feed.err == errLeft {
		return *new(R), context.Canceled
	}
	return cast[R](stream.feed.result, stream.feed.err)
}

// CallStream calls a method for its notifications too.
func CallStream[N, R any](ctx context.Context, session *Session, extension *Extension, method *Method, params any) Stream[N, R] {
	feed := newFeed(ctx, method.Streams)
	if open, err := session.prepare(extension, method.Name, method.When, method.Params, params); err != nil {
		feed.fail(err)
	} else {
		open.feed = feed
		feed.run(&session.router, func(ctx context.Context) (any, error) { return session.complete(ctx, extension, method, open) })
	}
	return Stream[N, R]{Notifications[N]{feed}}
}

// Subscription is an open subscription.
type Subscription[F, N any] struct {
	Notifications[N]
	// Filter is the part of the filter that the server agreed to. It is nil if that is none of it.
	Filter *F
}

// Listen opens a subscription, and returns when the server has acknowledged it.
func Listen[F, N any](ctx context.Context, session *Session, extension *Extension, filter *F) (*Subscription[F, N], error) {
	if session.Legacy {
		cause := fmt.Errorf("a subscription needs revision %s of the protocol, and the connection uses an earlier one", modernVersion)
		return nil, &ClientError{Reason: Unsupported, Method: listenMethod, Cause: cause}
	}
	fields := extension.Filter
	open, err := session.prepare(extension, listenMethod, "", fields.Payload, filter)
	if err != nil {
		return nil, err
	}
	open.params = wire.Object{"notifications": open.params.JSON()}
	feed := newFeed(ctx, extension.FromServer)
	feed.acknowledged, open.feed = make(chan wire.Object, 1), feed
	feed.run(&session.router, func(ctx context.Context) (any, error) {
		_, err := session.send(ctx, open)
		return nil, extension.recogniseError(err)
	})

	var agreed wire.Object
	select {
	case agreed = <-feed.acknowledged:
	case <-feed.done:
		if len(feed.acknowledged) == 0 {
			unanswered := &ClientError{Reason: Malformed, Method: listenMethod, Cause: errors.New("the subscription ended before it was acknowledged")}
			return nil, cmp.Or[error](feed.err, unanswered)
		}
		agreed = <-feed.acknowledged
	}
	subscription := &Subscription[F, N]{Notifications: Notifications[N]{feed}}
	if agreed = agreed.Pick(fields.Names...); len(agreed) > 0 {
		value, issue := fields.Payload.read(agreed, nil)
		if issue != nil {
			subscription.Close()
			return nil, &ClientError{Reason: Malformed, Method: listenMethod, Cause: fmt.Errorf("the acknowledged filter is malformed: %w", issue)}
		}
		subscription.Filter = value.(*F)
	}
	return subscription, nil
}

// Hear gives the notifications that a lasting legacy connection carries outside any request, from now on.
func Hear[N any](ctx context.Context, session *Session, notifications ...*Notification) Notifications[N] {
	feed := newFeed(ctx, notifications)
	feed.isOfConnection = true
	feed.run(&session.router, func(ctx context.Context) (any, error) {
		<-ctx.Done()
		return nil, ctx.Err()
	})
	return Notifications[N]{feed}
}
