package mcpext

import (
	"encoding/json"
	"fmt"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"generated/mcpext/wire"
)

// MetaKey reads and sets one typed key of _meta.
//
// Its holder is a pointer to whatever has a _meta: a value of a generated type, one of the SDK's
// such as [*mcp.Tool], a [*Request], or the [mcp.Meta] itself.
type MetaKey[T any] struct {
	Key   string
	Check wire.Check
}

// Get gives nil if the key is absent, and an error if its value fails the schema.
func (key MetaKey[T]) Get(holder any) (*T, error) {
	encoded, err := json.Marshal(holder)
	if err != nil {
		return nil, err
	}
	meta := wire.ParseObject(encoded)
	switch holder.(type) {
	case mcp.Meta, *mcp.Meta:
	default:
		meta = meta.Object("_meta")
	}
	return decodeChecked[T](meta[key.Key], key.Check, key.Key)
}

// Set fails if the value does not fit the schema.
func (key MetaKey[T]) Set(holder any, value T) error {
	encoded, err := encodeChecked(value, key.Check, key.Key)
	if err != nil {
		return err
	}
	switch holder := holder.(type) {
	case sdkMeta:
		setMeta(holder, key.Key, encoded)
		return nil
	case *mcp.TextContent:
		return key.Set(&holder.Meta, value)
	case *mcp.ImageContent:
		return key.Set(&holder.Meta, value)
	case *mcp.AudioContent:
		return key.Set(&holder.Meta, value)
	case *mcp.ResourceLink:
		return key.Set(&holder.Meta, value)
	case *mcp.EmbeddedResource:
		return key.Set(&holder.Meta, value)
	case *mcp.ResourceContents:
		return key.Set(&holder.Meta, value)
	}
	return rewrite(holder, func(object wire.Object) wire.Object {
		return object.With("_meta", object.Object("_meta").With(key.Key, encoded).JSON())
	})
}

// sdkMeta is whatever embeds the SDK's Meta.
type sdkMeta interface {
	GetMeta() map[string]any
	SetMeta(map[string]any)
}

func setMeta(holder sdkMeta, key string, value json.RawMessage) {
	if holder.GetMeta() == nil {
		holder.SetMeta(map[string]any{})
	}
	holder.GetMeta()[key] = value
}

// rewrite changes a value of a generated type as JSON.
func rewrite(holder any, change func(wire.Object) wire.Object) error {
	generated, ok := holder.(interface {
		json.Marshaler
		json.Unmarshaler
	})
	if !ok {
		return fmt.Errorf("a %T has no _meta that can be set", holder)
	}
	encoded, err := generated.MarshalJSON()
	if err != nil {
		return err
	}
	return generated.UnmarshalJSON(change(wire.ParseObject(encoded)).JSON())
}

// AddedFields reads and sets the fields that an extension adds to a tool, a resource or a prompt.
//
// The entry is a pointer to one of the SDK's, such as [*mcp.Tool], or to one of the generated core's.
// The SDK's client drops these fields, so list the entries with [Call] to read them.
type AddedFields[T any] struct {
	Names []string
	// Annotations are the keys that it adds inside the core's "annotations".
	Annotations []string
	Check       wire.Check
}

func (fields AddedFields[T]) pick(entry wire.Object) wire.Object {
	picked := entry.Pick(fields.Names...)
	if annotations := entry.Object("annotations").Pick(fields.Annotations...); len(annotations) > 0 {
		picked["annotations"] = annotations.JSON()
	}
	return picked
}

// Get gives nil if the entry has none of the fields, and an error if they fail the schema.
func (fields AddedFields[T]) Get(entry any) (*T, error) {
	encoded, err := json.Marshal(entry)
	if err != nil {
		return nil, err
	}
	object := wire.ParseObject(encoded)
	picked := fields.pick(addFields(object, object.Object("_meta").Object(fieldsKey)))
	if len(picked) == 0 {
		return nil, nil
	}
	return decodeChecked[T](picked.JSON(), fields.Check, "the added fields")
}

// Set fails if the value does not fit the schema. Call it before the entry is added to the server.
func (fields AddedFields[T]) Set(entry any, value T) error {
	encoded, err := encodeChecked(value, fields.Check, "the added fields")
	if err != nil {
		return err
	}
	added := fields.pick(wire.ParseObject(encoded))
	if holder, ok := entry.(sdkMeta); ok {
		before, _ := holder.GetMeta()[fieldsKey].(json.RawMessage)
		setMeta(holder, fieldsKey, addFields(wire.ParseObject(before), added).JSON())
		return nil
	}
	return rewrite(entry, func(object wire.Object) wire.Object { return addFields(object, added) })
}

func decodeChecked[T any](data []byte, check wire.Check, subject string) (*T, error) {
	if data == nil {
		return nil, nil
	}
	if issues := check.Validate(data); issues != nil {
		return nil, fmt.Errorf("invalid value for %s: %w", subject, &issues[0])
	}
	value := new(T)
	if err := wire.Unmarshal(data, value); err != nil {
		return nil, fmt.Errorf("invalid value for %s: %w", subject, err)
	}
	return value, nil
}

func encodeChecked[T any](value T, check wire.Check, subject string) (json.RawMessage, error) {
	data, err := wire.Marshal(&value)
	if err != nil {
		return nil, fmt.Errorf("invalid value for %s: %w", subject, err)
	}
	_, err = decodeChecked[T](data, check, subject)
	return data, err
}
