package mcpext

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"generated/mcpext/wire"
)

// NewError is an error for a handler to return. The client gets its code, message and data.
// Any other error reaches the client as "Internal error".
func NewError(code int64, message string, data any) error {
	failure := &jsonrpc.Error{Code: code, Message: message}
	if data == nil {
		return &publicError{failure}
	}
	var err error
	if failure.Data, err = json.Marshal(data); err != nil {
		return fmt.Errorf("invalid data for the error %d: %w", code, err)
	}
	return &publicError{failure}
}

// publicError is meant for the client, also when other errors wrap it.
type publicError struct{ failure *jsonrpc.Error }

func (err *publicError) Error() string { return err.failure.Message }

func (err *publicError) Unwrap() error { return err.failure }

// NotImplemented is what a handler returns until it is written.
func NotImplemented(method string) error {
	return NewError(jsonrpc.CodeInternalError, method+" is not implemented", nil)
}

// newReasonedError is an internal error that a client can tell apart by data.reason.
func newReasonedError(reason, message string) error {
	return NewError(jsonrpc.CodeInternalError, message, map[string]string{"reason": reason})
}

func newParamsError(method string, issue *wire.Issue) error {
	message := fmt.Sprintf("Invalid params for %s: %v", method, issue)
	return NewError(jsonrpc.CodeInvalidParams, message, map[string]any{"path": issue.Path})
}

var errMethodNotFound = NewError(jsonrpc.CodeMethodNotFound, "Method not found", nil)

// DeclaredError is one of a manifest's errors.
type DeclaredError struct {
	Code int64
	// Data is the zero Payload if the error has none.
	Data Payload
	// Wrap gives the generated error type for a message and its data.
	Wrap func(message string, data any) error
}

// ToWire is the error as a response holds it. If its data is malformed, it is a plain error.
func (declared *DeclaredError) ToWire(message string, data any) error {
	if declared.Data.encode == nil {
		return NewError(declared.Code, message, nil)
	}
	encoded, err := declared.Data.encode(data)
	if err != nil {
		return fmt.Errorf("invalid data for the error %d: %w", declared.Code, err)
	}
	if issues := declared.Data.check.Validate(encoded); issues != nil {
		return fmt.Errorf("invalid data for the error %d: %w", declared.Code, &issues[0])
	}
	return NewError(declared.Code, message, json.RawMessage(encoded))
}

// recogniseError gives the generated type for a server's error, if the extension or one that it requires declares it.
func (extension *Extension) recogniseError(err error) error {
	var failure *jsonrpc.Error
	if !errors.As(err, &failure) {
		return err
	}
	for _, declared := range extension.Errors {
		if declared.Code != failure.Code {
			continue
		}
		if declared.Data.decode == nil {
			return declared.Wrap(failure.Message, nil)
		}
		if declared.Data.check.Validate(failure.Data) == nil {
			if data, err := declared.Data.decode(failure.Data); err == nil {
				return declared.Wrap(failure.Message, data)
			}
		}
	}
	for _, required := range extension.Requires {
		if recognised := required.recogniseError(err); recognised != err {
			return recognised
		}
	}
	return err
}

// Reason is why a client failed a call.
type Reason string

// The reasons of a [ClientError].
const (
	// Unsupported means that the server lacks the extension, or has switched the method off. Nothing was sent.
	Unsupported Reason = "unsupported"
	// InvalidParams means that the params fail their schema. Nothing was sent.
	InvalidParams Reason = "invalid-params"
	// UnknownKind means that the result has a kind that the method does not.
	UnknownKind Reason = "unknown-kind"
	// Malformed means that a result or a notification fails its schema.
	Malformed Reason = "malformed"
	// Disconnected means that the request or its answer did not get through. The server may have run it.
	Disconnected Reason = "disconnected"
	// Overflow means that too many notifications were waiting for a loop.
	Overflow Reason = "overflow"
)

// ClientError is a failure that the client found. What the server refuses is a
// declared error, or else a [*jsonrpc.Error].
type ClientError struct {
	Reason Reason
	Method string
	// Result is the result as it came, if there was one.
	Result json.RawMessage
	// Cause is a [*wire.Issue] where a value fails its schema.
	Cause error
}

func (err *ClientError) Error() string { return fmt.Sprintf("%s: %v", err.Method, err.Cause) }

func (err *ClientError) Unwrap() error { return err.Cause }
