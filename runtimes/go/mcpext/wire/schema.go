package wire

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"runtime"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/dlclark/regexp2/v2"
	"github.com/santhosh-tekuri/jsonschema/v6"
)

const (
	documentURL = "urn:mcp-extgen:schema"
	// patternTime is how long the patterns may take over one value, together. Past that, the value fails.
	patternTime = time.Second
	// patternStack lets a group repeat for each character of a text of some megabytes.
	patternStack = 1 << 25
)

// Schema is the JSON Schema that a generated package embeds. A definition is compiled when it is first used.
type Schema struct {
	document func() map[string]any
	// A pattern cannot be told which value it is matching. So each validation has a validator
	// to itself, which counts the time of its patterns. turns limits how many there are.
	turns chan struct{}
	lock  sync.Mutex
	idle  []*validator
}

// NewSchema takes a document whose definitions are in $defs.
func NewSchema(text string) *Schema {
	return &Schema{
		turns: make(chan struct{}, 2*runtime.GOMAXPROCS(0)),
		document: sync.OnceValue(func() map[string]any {
			document, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
			if err != nil {
				panic(fmt.Sprintf("wire: the embedded schema is not JSON: %v", err))
			}
			return document.(map[string]any)
		}),
	}
}

// Check validates against one definition. The zero Check accepts any JSON.
type Check struct {
	schema   *Schema
	location string
}

// Check is the check of a definition, by its name in the schema.
func (schema *Schema) Check(definition string) Check {
	key := strings.NewReplacer("~", "~0", "/", "~1").Replace(definition)
	return Check{schema, documentURL + "#/$defs/" + url.PathEscape(key)}
}

// Validate says what is wrong with a value as it is on the wire. An unknown definition is an issue too.
func (schema *Schema) Validate(definition string, data []byte) []Issue {
	if _, ok := schema.document()["$defs"].(map[string]any)[definition]; !ok {
		return []Issue{*newIssue("cannot be checked, since there is no definition %q", definition)}
	}
	return schema.Check(definition).Validate(data)
}

// Validate says what is wrong with a value as it is on the wire.
func (check Check) Validate(data []byte) []Issue {
	return listIssues(check.search(data), false)
}

// ValidatePeer is Validate for a peer's settings. A peer may be newer, so keys that a closed schema lacks are allowed.
func (check Check) ValidatePeer(data []byte) []Issue {
	return listIssues(check.search(data), true)
}

func (check Check) search(data []byte) (all []found) {
	in := scanner{data: data}
	value, issue := in.readValue()
	if issue == nil {
		issue = in.expectEnd()
	}
	if issue == nil && check.schema != nil {
		issue = check.schema.run(func(with *validator) {
			all = newSearch(with, value).find(check.location, []any{}, maxNestedUnions)
		})
	}
	if issue != nil {
		return []found{{Issue: *issue}}
	}
	return all
}

func (check Check) accepts(value any) (ok bool) {
	if check.schema == nil {
		return true
	}
	check.schema.run(func(with *validator) { ok = with.compile(check.location).Validate(value) == nil })
	return ok
}

// run lends a validator to work. It gives an issue if the patterns took too long.
func (schema *Schema) run(work func(*validator)) (issue *Issue) {
	schema.turns <- struct{}{}
	schema.lock.Lock()
	var with *validator
	if last := len(schema.idle) - 1; last >= 0 {
		with, schema.idle = schema.idle[last], schema.idle[:last]
	} else {
		with = newValidator(schema.document())
	}
	schema.lock.Unlock()
	defer func() {
		schema.lock.Lock()
		schema.idle = append(schema.idle, with)
		schema.lock.Unlock()
		<-schema.turns
		if thrown := recover(); thrown == errTooSlow {
			issue = newIssue("takes too long to match against a pattern")
		} else if thrown != nil {
			panic(thrown)
		}
	}()
	with.spent = 0
	work(with)
	return nil
}

type validator struct {
	document map[string]any
	compiler *jsonschema.Compiler
	compiled map[string]*jsonschema.Schema
	// spent is how long the patterns have taken over the present value.
	spent time.Duration
}

func newValidator(document map[string]any) *validator {
	made := &validator{document: document, compiler: jsonschema.NewCompiler(), compiled: map[string]*jsonschema.Schema{}}
	// With no scheme to load, no reference can be fetched.
	made.compiler.UseLoader(jsonschema.SchemeURLLoader{})
	made.compiler.UseRegexpEngine(func(source string) (jsonschema.Regexp, error) {
		compiled, err := regexp2.Compile(source, regexp2.ECMAScript, regexp2.Unicode, regexp2.OptionMaxBacktrackingStackSize(patternStack))
		if err != nil {
			return nil, err
		}
		compiled.MatchTimeout = patternTime
		return pattern{compiled, made}, nil
	})
	if err := made.compiler.AddResource(documentURL, document); err != nil {
		panic(fmt.Sprintf("wire: the embedded schema is unusable: %v", err))
	}
	return made
}

func (with *validator) compile(location string) *jsonschema.Schema {
	if with.compiled[location] == nil {
		with.compiled[location] = with.compiler.MustCompile(location)
	}
	return with.compiled[location]
}

// errTooSlow leaves a validation by a panic. Answering "no match" could pass a value under "not".
var errTooSlow = errors.New("the patterns took too long")

// pattern matches as JavaScript does, which the standard library's regexp cannot.
type pattern struct {
	compiled *regexp2.Regexp
	owner    *validator
}

func (pattern pattern) String() string { return pattern.compiled.String() }

func (pattern pattern) MatchString(text string) bool {
	start := time.Now()
	matches, err := pattern.compiled.MatchString(text)
	if pattern.owner.spent += time.Since(start); err != nil || pattern.owner.spent > patternTime {
		panic(errTooSlow)
	}
	return matches
}

// readValue gives the next value in the form that the library validates, with its numbers exact.
func (in *scanner) readValue() (any, *Issue) {
	switch findType(in.peek()) {
	case IsObject:
		object := map[string]any{}
		return object, in.readFields(func(written []byte) (issue *Issue) {
			key := toUnicode(written)
			if _, isTaken := object[key]; isTaken && strings.ContainsRune(key, utf8.RuneError) {
				return newIssue("cannot be told from another key")
			}
			object[key], issue = in.readValue()
			return issue
		})
	case IsArray:
		list := []any{}
		issue := in.readItems(func(int) *Issue {
			item, issue := in.readValue()
			list = append(list, item)
			return issue
		})
		return list, issue
	case IsString:
		text, issue := in.readString()
		return toUnicode(text), issue
	case IsNumber:
		number, issue := in.readNumber()
		if issue == nil {
			issue = checkMagnitude(number)
		}
		return json.Number(number), issue
	}
	raw, issue := in.readRaw()
	if string(raw) == "null" {
		return nil, issue
	}
	return string(raw) == "true", issue
}

// toUnicode replaces each half of a surrogate pair with U+FFFD, as the embedded schema does.
func toUnicode(text []byte) string {
	if bytes.IndexByte(text, 0xed) < 0 {
		return string(text)
	}
	var whole []rune
	for len(text) > 0 {
		character, size := utf8.DecodeRune(text)
		if character == utf8.RuneError {
			size = 3
		}
		whole, text = append(whole, character), text[size:]
	}
	return string(whole)
}
