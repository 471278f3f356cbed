// Package mcpext serves and calls extensions of the Model Context Protocol on the official Go SDK.
//
// Generated packages describe each extension with the types of this file. A program uses
// [NewServer] or [NewClient], and the generated package of each extension.
//
// It uses only the SDK's public API. What the SDK would drop, such as added params and an
// extension's notifications, is carried past it by a wrapper around the transport.
package mcpext

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"generated/mcpext/wire"
)

const (
	// modernVersion is the first revision of the protocol in which each request declares its extensions.
	modernVersion = "2026-07-28"

	listenMethod       = "subscriptions/listen"
	acknowledgedMethod = "notifications/subscriptions/acknowledged"
	progressMethod     = "notifications/progress"

	completeKind = "complete"
)

// Legacy says how an extension is offered on a connection that opens with initialize.
type Legacy int

// The values of a manifest's "legacy".
const (
	LegacyOffered Legacy = iota
	LegacyWithheld
	LegacyExperimental
)

// Extension is an extension as data.
type Extension struct {
	ID string
	// Revision is what both sides add to their settings. It is empty for the first revision.
	Revision string
	// SettingsDeclareRevision is whether the settings' schemas alone decide which revisions a peer may have.
	SettingsDeclareRevision bool
	Legacy                  Legacy
	// ClientMustDeclare is whether notifications and the filter are only for a client that has declared it.
	ClientMustDeclare bool
	Requires          []*Extension
	// Capabilities are the core's capabilities that a server advertises beside it.
	Capabilities   []string
	ServerSettings Payload
	ClientSettings Payload
	Methods        []*Method
	FromClient     []*Notification
	FromServer     []*Notification
	Errors         []*DeclaredError
	// AddedOutcomes and AddedParams are what it adds to core methods, by wire name.
	AddedOutcomes map[string][]Outcome
	AddedParams   map[string]*Fields
	// Filter is what it adds to the filter of subscriptions/listen.
	Filter *Fields
	// HasFields is whether it adds fields to tools, resources or prompts.
	HasFields bool
}

// Method is a request that a client sends.
type Method struct {
	Name              string
	Params            Payload
	Outcomes          []Outcome
	Cacheable         bool
	ClientMustDeclare bool
	// When is the server setting that switches the method on.
	When string
	// NameHeader is the param that is also sent as the Mcp-Name header.
	NameHeader string
	// Streams are the notifications that are sent while the request is open.
	Streams []*Notification
}

// Outcome is one of the result kinds that a method can give.
type Outcome struct {
	Kind   string
	Result Payload
	// Owner is the identifier of the required extension that owns the kind, where it is not the method's own.
	Owner string
}

// Notification is a notification in either direction.
type Notification struct {
	Name   string
	Params Payload
	// Wrap gives the value that a loop over notifications gets for these params.
	Wrap func(params any) any
}

// Fields are fields that an extension adds to an object of the core's. The payload sees only these.
type Fields struct {
	Payload Payload
	Names   []string
}

// Payload is the type and the schema of params, of a result or of settings. The zero Payload stands for none.
type Payload struct {
	check wire.Check
	// envelope is the protocol's own fields that the schema declares. It never sees the others.
	envelope []string
	optional bool
	decode   func(data []byte) (any, error)
	encode   func(value any) ([]byte, error)
	// holds is whether a value is of its type.
	holds func(value any) bool
}

// NewPayload describes a payload whose values are of the type *T.
func NewPayload[T any](check wire.Check, envelope ...string) Payload {
	return Payload{
		check:    check,
		envelope: envelope,
		decode: func(data []byte) (any, error) {
			if data == nil {
				return (*T)(nil), nil
			}
			value := new(T)
			return value, wire.Unmarshal(data, value)
		},
		encode: func(value any) ([]byte, error) {
			if typed, _ := value.(*T); typed != nil {
				return wire.Marshal(typed)
			}
			return []byte("{}"), nil
		},
		holds: func(value any) bool {
			_, ok := value.(*T)
			return ok
		},
	}
}

// Optional is the same params, which may be left out although they have required fields.
func (payload Payload) Optional() Payload {
	payload.optional = true
	return payload
}

// The fields that the protocol adds to a message, whatever its schema says.
var (
	paramsEnvelope = []string{"_meta"}
	cacheHints     = []string{"ttlMs", "cacheScope"}
	resultEnvelope = append([]string{"_meta"}, cacheHints...)
)

// hide leaves out those of the protocol's fields that the schema does not declare, since a closed one would refuse them.
func (payload Payload) hide(object wire.Object, envelope []string) wire.Object {
	for _, key := range envelope {
		if _, ok := object[key]; ok && !slices.Contains(payload.envelope, key) {
			object = object.Without(key)
		}
	}
	return object
}

// isLeftOut is whether optional params are absent. A request without params still has their _meta.
func (payload Payload) isLeftOut(params wire.Object) bool {
	return payload.optional && len(params.Without("_meta")) == 0
}

func (payload Payload) validate(object wire.Object, envelope []string) *wire.Issue {
	if payload.decode == nil || payload.isLeftOut(object) {
		return nil
	}
	if issues := payload.check.Validate(payload.hide(object, envelope).JSON()); issues != nil {
		return &issues[0]
	}
	return nil
}

// read checks what a peer has sent, and decodes it. The protocol's fields are kept where the type can hold them.
func (payload Payload) read(object wire.Object, envelope []string) (any, *wire.Issue) {
	if issue := payload.validate(object, envelope); issue != nil || payload.decode == nil {
		return nil, issue
	}
	if payload.isLeftOut(object) {
		value, _ := payload.decode(nil)
		return value, nil
	}
	value, err := payload.decode(object.JSON())
	if err != nil {
		value, err = payload.decode(payload.hide(object, envelope).JSON())
	}
	if err != nil {
		return nil, err.(*wire.Issue)
	}
	return value, nil
}

// write encodes what this side's own code has made. Nil gives an empty object.
func (payload Payload) write(value any) (wire.Object, error) {
	if payload.encode == nil {
		return wire.Object{}, nil
	}
	data, err := payload.encode(value)
	if err != nil {
		return nil, err
	}
	if object := wire.ParseObject(data); object != nil {
		return object, nil
	}
	return nil, &wire.Issue{Message: "must be an object"}
}

// findCapability gives the capability under which a connection negotiates the extension, or "" if it cannot.
func (extension *Extension) findCapability(isLegacy bool) string {
	switch {
	case isLegacy && extension.Legacy == LegacyWithheld:
		return ""
	// A key with a second slash is not allowed in "extensions".
	case extension.Legacy == LegacyExperimental && (isLegacy || strings.Count(extension.ID, "/") > 1):
		return "experimental"
	}
	return "extensions"
}

// findSettings gives a peer's settings for the extension, unchecked, or nil if its capabilities lack it.
func (extension *Extension) findSettings(capabilities wire.Object, isLegacy bool) wire.Object {
	if name := extension.findCapability(isLegacy); name != "" {
		return capabilities.Object(name).Object(extension.ID)
	}
	return nil
}

// completeSettings checks this side's settings, and adds the manifest's revision.
func (extension *Extension) completeSettings(payload Payload, given any) (wire.Object, error) {
	settings, err := payload.write(given)
	if err != nil {
		return nil, fmt.Errorf("invalid settings for %q: %w", extension.ID, err)
	}
	bare := settings.Without("revision")
	if _, isGiven := settings["revision"]; !isGiven && extension.Revision != "" {
		settings["revision"] = wire.Quote(extension.Revision)
	}
	// The schema that declares the key may be the other side's, and this one closed.
	issue := payload.validate(bare, nil)
	if issue != nil && extension.SettingsDeclareRevision {
		issue = payload.validate(settings, nil)
	}
	if issue == nil && extension.hasOtherRevision(payload, settings) {
		issue = &wire.Issue{Path: []any{"revision"}, Message: "is not one that the manifest allows"}
	}
	if issue != nil {
		return nil, fmt.Errorf("invalid settings for %q: %w", extension.ID, issue)
	}
	return settings, nil
}

// hasOtherRevision is whether settings name a revision that this side does not know (SEP-3392).
func (extension *Extension) hasOtherRevision(payload Payload, settings wire.Object) bool {
	if extension.SettingsDeclareRevision {
		return slices.ContainsFunc(payload.check.ValidatePeer(settings.JSON()), func(issue wire.Issue) bool {
			return len(issue.Path) > 0 && issue.Path[0] == "revision"
		})
	}
	if extension.Revision == "" {
		return settings["revision"] != nil
	}
	revision, _ := settings.Text("revision")
	return revision != extension.Revision
}

// readPeerSettings decodes a peer's settings, in which keys that the schema lacks do no harm.
func (extension *Extension) readPeerSettings(payload Payload, settings wire.Object) (any, error) {
	if !extension.SettingsDeclareRevision {
		settings = settings.Without("revision")
	}
	if issues := payload.check.ValidatePeer(settings.JSON()); issues != nil {
		return nil, &issues[0]
	}
	return payload.decode(settings.JSON())
}

func describeRevision(revision json.RawMessage) string {
	if revision == nil {
		return "the first revision"
	}
	return fmt.Sprintf("revision %.80s", string(revision))
}

// isOn is whether a setting switches its method on, as JavaScript would read it.
func isOn(settings wire.Object, when string) bool {
	return when == "" || !slices.Contains([]string{"", "false", "null", "0", `""`}, string(settings[when]))
}

// needs is whether it is the other extension, or builds on it.
func (extension *Extension) needs(other *Extension) bool {
	return extension.ID == other.ID || slices.ContainsFunc(extension.Requires, func(required *Extension) bool {
		return required.needs(other)
	})
}

func (extension *Extension) findMethod(name string) *Method {
	for _, method := range extension.Methods {
		if method.Name == name {
			return method
		}
	}
	return nil
}

func findNotification(among []*Notification, name string) *Notification {
	for _, notification := range among {
		if notification.Name == name {
			return notification
		}
	}
	return nil
}

func findOutcome(among []Outcome, kind string) *Outcome {
	for index := range among {
		if among[index].Kind == kind {
			return &among[index]
		}
	}
	return nil
}
