// Package kit waits for the result of a task.
package kit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"generated/core"
	"generated/mcpext"
	"generated/mcpext/wire"
	"generated/tasks"
	"generated/tasks/tasksmcp"
)

// Options are the options of a wait. They may be nil.
type Options struct {
	// OnStatus is told of the task when it starts, and of each change. Keep its id to resume it with [Wait].
	OnStatus func(task *tasks.Task)
	// OnInput answers one of the task's questions. It runs beside the polls, since the task may end before the user answers.
	OnInput func(ctx context.Context, request *core.InputRequest) (*core.InputResponse, error)
	// RetryFor is how long the server may be away. Default: one minute.
	RetryFor time.Duration
}

// Error is a task that gave no result.
type Error struct {
	TaskID string
	// Reason is "failed", "cancelled", "expired", "unanswered" or "unreachable".
	Reason string
	// Cause is the task's [*jsonrpc.Error] where it has failed.
	Cause error
}

func (err *Error) Error() string {
	return fmt.Sprintf("task %s: %s: %v", err.TaskID, err.Reason, err.Cause)
}

func (err *Error) Unwrap() error { return err.Cause }

// CallTool calls a tool, and waits for its result if the server makes a task of the call.
// If the context ends first, it cancels the task.
func CallTool(ctx context.Context, session *mcpext.Session, params *core.CallToolRequestParams, options *Options) (*core.CallToolResult, error) {
	client := tasksmcp.NewClient(session)
	outcome, err := client.ToolsCall(ctx, params)
	if err != nil {
		return nil, err
	}
	switch outcome := outcome.(type) {
	case *tasks.CallToolResult:
		return &outcome.CallToolResult, nil
	case *tasks.CreateTaskResult:
		result, err := Wait(ctx, session, outcome.TaskID, options)
		if err != nil && ctx.Err() != nil {
			after, stop := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
			defer stop()
			_, cancelErr := client.Cancel(after, &tasks.CancelTaskParams{TaskID: outcome.TaskID})
			return nil, errors.Join(err, cancelErr)
		}
		return result, err
	}
	return nil, errors.New("tools/call: the server needs input, and the client has MultiRoundTrip disabled")
}

// Wait waits for a task that an earlier call or process started. If the context ends first, the task goes on.
func Wait(ctx context.Context, session *mcpext.Session, taskID string, options *Options) (*core.CallToolResult, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	follower := &follower{Options: *cmp.Or(options, &Options{}), client: tasksmcp.NewClient(session), taskID: taskID, changed: make(chan struct{}, 1)}
	go follower.listen(ctx)

	asked := map[string]bool{}
	var reported string
	for {
		state, err := retry(ctx, follower, func() (*tasks.GetTaskResult, error) {
			return follower.client.Get(ctx, &tasks.GetTaskParams{TaskID: taskID})
		})
		if err != nil {
			return nil, err
		}
		task, err := convert[tasks.Task](state)
		if err != nil {
			return nil, err
		}
		message := *cmp.Or(task.StatusMessage, new(string))
		if summary := fmt.Sprint(task.Status, message, task.LastUpdatedAt); summary != reported && follower.OnStatus != nil {
			reported = summary
			follower.OnStatus(task)
		}
		switch {
		case state.Completed != nil:
			return convert[core.CallToolResult](&state.Completed.Result)
		case state.Failed != nil:
			failure := state.Failed.Error
			return nil, &Error{taskID, "failed", &jsonrpc.Error{Code: failure.Code, Message: failure.Message, Data: failure.Data}}
		case state.Cancelled != nil:
			return nil, &Error{taskID, "cancelled", errors.New(cmp.Or(message, "it was cancelled"))}
		case state.InputRequired != nil:
			for key, question := range state.InputRequired.InputRequests {
				if !asked[key] {
					asked[key] = true
					go follower.answer(ctx, stop, key, &question)
				}
			}
		}
		interval := time.Second
		if task.PollIntervalMs != nil {
			interval = time.Duration(min(max(*task.PollIntervalMs, 10), 3_600_000)) * time.Millisecond
		}
		select {
		case <-time.After(interval):
		case <-follower.changed:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

type follower struct {
	Options
	client  *tasksmcp.Client
	taskID  string
	changed chan struct{}
}

func (follower *follower) pollSoon() {
	select {
	case follower.changed <- struct{}{}:
	default:
	}
}

// listen only brings a poll forward, so a server without subscriptions does no harm.
func (follower *follower) listen(ctx context.Context) {
	subscription, err := follower.client.Listen(ctx, &tasks.TaskSubscriptionNotifications{TaskIDs: []string{follower.taskID}})
	if err != nil {
		return
	}
	follower.pollSoon()
	for range subscription.All() {
		follower.pollSoon()
	}
}

func (follower *follower) answer(ctx context.Context, stop context.CancelCauseFunc, key string, question *core.InputRequest) {
	if follower.OnInput == nil {
		stop(&Error{follower.taskID, "unanswered", fmt.Errorf("it asks %q, and there is no OnInput", key)})
		return
	}
	response, err := follower.OnInput(ctx, question)
	if err != nil || response == nil {
		stop(&Error{follower.taskID, "unanswered", cmp.Or(err, fmt.Errorf("OnInput gave no answer to %q", key))})
		return
	}
	params := &tasks.UpdateTaskParams{TaskID: follower.taskID, InputResponses: core.InputResponses{key: *response}}
	if _, err := retry(ctx, follower, func() (*tasks.UpdateTaskResult, error) { return follower.client.Update(ctx, params) }); err != nil {
		stop(err)
	}
	follower.pollSoon()
}

// retry sends a request about the task, which is always safe to repeat, until it is answered.
func retry[R any](ctx context.Context, follower *follower, send func() (*R, error)) (*R, error) {
	deadline := time.Now().Add(cmp.Or(follower.RetryFor, time.Minute))
	for delay := 100 * time.Millisecond; ; delay = min(2*delay, 2*time.Second) {
		result, err := send()
		var refusal *jsonrpc.Error
		var own *mcpext.ClientError
		isAway := errors.As(err, &own) && own.Reason == mcpext.Disconnected
		switch isRefused := !isAway && errors.As(err, &refusal); {
		case err == nil || (own != nil && !isAway):
			return result, err
		case ctx.Err() != nil:
			return nil, context.Cause(ctx)
		case isRefused && refusal.Code == jsonrpc.CodeInvalidParams:
			return nil, &Error{follower.taskID, "expired", err}
		case isRefused && refusal.Code != jsonrpc.CodeInternalError:
			return nil, err
		case errors.Is(err, mcp.ErrConnectionClosed) || time.Now().After(deadline):
			return nil, &Error{follower.taskID, "unreachable", err}
		}
		select {
		case <-time.After(delay):
		case <-ctx.Done():
		}
	}
}

// convert reads a value as another type with the same JSON.
func convert[To, From any](value *From) (*To, error) {
	data, err := wire.Marshal(value)
	if err != nil {
		return nil, err
	}
	converted := new(To)
	return converted, wire.Unmarshal(data, converted)
}
