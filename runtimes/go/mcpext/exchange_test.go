package mcpext

import (
	"context"
	"errors"
	"testing"
)

func TestANotificationThatNamesNoRequestIsNeverGivenToTheWrongStream(t *testing.T) {
	for _, other := range []string{"none", "open", "cancelled"} {
		t.Run(other, func(t *testing.T) {
			stream := &exchange{id: "1", streams: work.Streams, feed: newFeed(t.Context(), work.Streams)}
			call := &exchange{id: "2", streams: work.Streams}
			router := &router{byID: map[string]*exchange{stream.id: stream}}
			if other != "none" {
				router.byID[call.id] = call
			}
			if other == "cancelled" {
				router.forget(call)
			}
			router.route(ticked.Name, []byte("{}"), nil)
			isGiven, hasFailed := len(stream.feed.items) == 1, errors.Is(context.Cause(stream.feed.ctx), errUntied)
			if isGiven != (other == "none") || hasFailed == isGiven {
				t.Errorf("given: %v, failed: %v", isGiven, hasFailed)
			}
		})
	}
}
