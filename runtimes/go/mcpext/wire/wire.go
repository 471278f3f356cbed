// Package wire decodes, encodes and validates the JSON of generated types. It does not import the SDK.
//
// Generated types do not leave this to encoding/json, which matches keys in any case, reads null
// as a zero value, refuses 1.0 for an integer and drops unknown fields. They describe themselves
// with these struct tags:
//
//	json:"KEY"           a required field
//	json:"KEY,omitzero"  an optional field
//	key:"KEY"            the key, where the json tag cannot spell it
//	initial:"VALUE"      what is sent in place of a zero value
//	item:"required"      an item of a tuple, which may also be "optional" or the "rest"
//
// The field Extra holds the fields that the schema does not name.
package wire

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Optional is an optional field that may be null, so that null differs from absent.
// Null is a nil Value.
type Optional[T any] struct {
	Value   T
	Present bool
}

// Some is a field that is present with this value.
func Some[T any](value T) Optional[T] {
	return Optional[T]{Value: value, Present: true}
}

func (Optional[T]) isOptional() {}

// Tag is an optional field that tells the members of a union apart. A value that is built in
// code always sends it, and one that was decoded without it stays without it.
type Tag[T any] struct {
	Value   T
	Omitted bool
}

func (Tag[T]) isTag() {}

// Null is the type whose only value is null.
type Null struct{}

// MarshalJSON gives null.
func (Null) MarshalJSON() ([]byte, error) { return []byte("null"), nil }

// Issue is one thing that is wrong with a value.
type Issue struct {
	// Path leads from the root to the place. Each step is a key as a string, or an index as an int.
	Path    []any  `json:"path"`
	Message string `json:"message"`
}

// Error gives the path and the message, as in "note.tags.1: must be a string".
func (issue *Issue) Error() string {
	if len(issue.Path) == 0 {
		return issue.Message
	}
	steps := make([]string, len(issue.Path))
	for index, step := range issue.Path {
		steps[index] = fmt.Sprint(step)
	}
	return strings.Join(steps, ".") + ": " + issue.Message
}

func newIssue(format string, arguments ...any) *Issue {
	return &Issue{Path: []any{}, Message: fmt.Sprintf(format, arguments...)}
}

// under puts a step before the path of an issue, which may be nil.
func (issue *Issue) under(step any) *Issue {
	if issue != nil && issue.Message != tooDeep {
		issue.Path = slices.Insert(issue.Path, 0, step)
	}
	return issue
}

// Default decodes a schema's default. Each call gives a value of its own.
func Default[T any](text string) (value T) {
	if err := Unmarshal([]byte(text), &value); err != nil {
		panic(fmt.Sprintf("wire: the default %s is no %T: %v", strconv.Quote(text), value, err))
	}
	return value
}

// Object is a JSON object whose fields have not been decoded.
type Object map[string]json.RawMessage

// ParseObject splits an object into its fields, which share memory with data.
// It gives nil for anything but an object.
func ParseObject(data []byte) Object {
	in := scanner{data: data}
	if in.peek() != '{' {
		return nil
	}
	object := Object{}
	issue := in.readFields(func(key []byte) (issue *Issue) {
		object[string(key)], issue = in.readRaw()
		return issue
	})
	if issue != nil || in.expectEnd() != nil {
		return nil
	}
	return object
}

// Object is the object under a key, or nil.
func (object Object) Object(key string) Object {
	return ParseObject(object[key])
}

// Text is the string under a key, and whether there is one.
func (object Object) Text(key string) (string, bool) {
	in := scanner{data: object[key]}
	if in.peek() != '"' {
		return "", false
	}
	text, issue := in.readString()
	return string(text), issue == nil
}

// With is a copy that has this field.
func (object Object) With(key string, value json.RawMessage) Object {
	copied := make(Object, len(object)+1)
	maps.Copy(copied, object)
	copied[key] = value
	return copied
}

// Without is a copy that lacks these fields.
func (object Object) Without(keys ...string) Object {
	copied := make(Object, len(object))
	for key, value := range object {
		if !slices.Contains(keys, key) {
			copied[key] = value
		}
	}
	return copied
}

// Pick is a copy that has only these fields.
func (object Object) Pick(keys ...string) Object {
	picked := Object{}
	for _, key := range keys {
		if value, ok := object[key]; ok {
			picked[key] = value
		}
	}
	return picked
}

// JSON joins the fields again, in the order of their keys.
func (object Object) JSON() json.RawMessage {
	size := 2
	for key, value := range object {
		size += len(key) + len(value) + 4
	}
	out := append(make([]byte, 0, size), '{')
	for index, key := range slices.Sorted(maps.Keys(object)) {
		if index > 0 {
			out = append(out, ',')
		}
		out = append(append(appendString(out, key), ':'), object[key]...)
	}
	return append(out, '}')
}

// Quote is a string as JSON.
func Quote(text string) json.RawMessage {
	return appendString(nil, text)
}
