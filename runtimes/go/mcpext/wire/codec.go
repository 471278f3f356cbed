package wire

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Unmarshal decodes JSON into a generated type, and replaces all that the value held.
// It checks only what the Go type needs. Use a package's Validate for the rest of the schema.
// An error about the JSON is an *Issue.
func Unmarshal[T any](data []byte, into *T) error {
	var decoded T
	in := scanner{data: data}
	issue := findCodec(reflect.TypeFor[T]()).decode(&in, reflect.ValueOf(&decoded).Elem())
	if issue == nil {
		issue = in.expectEnd()
	}
	if issue != nil {
		return issue
	}
	*into = decoded
	return nil
}

// Marshal encodes a generated type. An error is an *Issue.
func Marshal[T any](value *T) ([]byte, error) {
	out := writers.Get().(*writer)
	defer writers.Put(out)
	out.data, out.depth = out.data[:0], 0
	if issue := findCodec(reflect.TypeFor[T]()).encode(out, reflect.ValueOf(value).Elem()); issue != nil {
		return nil, issue
	}
	return bytes.Clone(out.data), nil
}

type writer struct {
	data  []byte
	depth int
}

var writers = sync.Pool{New: func() any { return new(writer) }}

// open starts an array or an object. The limit also ends a value that contains itself.
func (out *writer) open(bracket byte) *Issue {
	if out.depth++; out.depth > MaxDepth+1 {
		return &Issue{Path: []any{}, Message: tooDeep}
	}
	out.data = append(out.data, bracket)
	return nil
}

// close ends an array or an object in which each entry is followed by a comma.
func (out *writer) close(bracket byte) {
	out.depth--
	out.data = append(bytes.TrimSuffix(out.data, []byte{','}), bracket)
}

// entry writes an item, or a field whose key and colon are in prefix.
func (out *writer) entry(prefix []byte, inner *codec, value reflect.Value) *Issue {
	out.data = append(out.data, prefix...)
	issue := inner.encode(out, value)
	out.data = append(out.data, ',')
	return issue
}

// codec decodes and encodes one Go type. The value that decode is given is settable.
type codec struct {
	decode func(in *scanner, into reflect.Value) *Issue
	encode func(out *writer, value reflect.Value) *Issue
}

var codecs sync.Map

func findCodec(of reflect.Type) *codec {
	if known, ok := codecs.Load(of); ok {
		return known.(*codec)
	}
	// No codec is published before all are whole, since a recursive type's refer to each other.
	made := codecSet{}
	root := made.get(of)
	for each, built := range made {
		codecs.LoadOrStore(each, built)
	}
	return root
}

type codecSet map[reflect.Type]*codec

func (made codecSet) get(of reflect.Type) *codec {
	if known, ok := codecs.Load(of); ok {
		return known.(*codec)
	}
	if made[of] == nil {
		made[of] = new(codec)
		*made[of] = made.build(of)
	}
	return made[of]
}

func (made codecSet) build(of reflect.Type) codec {
	if of == reflect.TypeFor[Null]() {
		return nullCodec
	}
	if of == reflect.TypeFor[json.Number]() {
		return numberCodec
	}
	switch of.Kind() {
	case reflect.String:
		return stringCodec
	case reflect.Bool:
		return boolCodec
	case reflect.Int64, reflect.Uint64:
		return integerCodec
	case reflect.Float64:
		return floatCodec
	case reflect.Pointer:
		return buildPointer(made.get(of.Elem()))
	case reflect.Slice:
		if of.Elem().Kind() == reflect.Uint8 {
			return rawCodec
		}
		return buildList(made.get(of.Elem()))
	case reflect.Map:
		return buildMap(made.get(of.Elem()))
	case reflect.Struct:
		return made.buildComposite(of)
	}
	panic(fmt.Sprintf("wire: %v is not a generated type", of))
}

var nullCodec = codec{
	decode: func(in *scanner, _ reflect.Value) *Issue {
		if !in.accept("null") {
			return newIssue("must be null")
		}
		return nil
	},
	encode: func(out *writer, _ reflect.Value) *Issue {
		out.data = append(out.data, "null"...)
		return nil
	},
}

var stringCodec = codec{
	decode: func(in *scanner, into reflect.Value) *Issue {
		if in.peek() != '"' {
			return newIssue("must be a string")
		}
		text, issue := in.readString()
		into.SetString(string(text))
		return issue
	},
	encode: func(out *writer, value reflect.Value) *Issue {
		out.data = appendString(out.data, value.String())
		return nil
	},
}

var boolCodec = codec{
	decode: func(in *scanner, into reflect.Value) *Issue {
		into.SetBool(in.accept("true"))
		if !into.Bool() && !in.accept("false") {
			return newIssue("must be a boolean")
		}
		return nil
	},
	encode: func(out *writer, value reflect.Value) *Issue {
		out.data = strconv.AppendBool(out.data, value.Bool())
		return nil
	},
}

var integerCodec = codec{
	decode: func(in *scanner, into reflect.Value) *Issue {
		in.peek()
		text, issue := in.readNumber()
		if issue != nil {
			return newIssue("must be an integer")
		}
		if number, err := strconv.ParseInt(string(text), 10, 64); err == nil && into.CanInt() {
			into.SetInt(number)
			return nil
		}
		// JSON Schema counts 1.0 and 1e3 as integers.
		exact, issue := parseExactly(text)
		switch {
		case issue != nil:
			return issue
		case !exact.IsInt():
			return newIssue("must be an integer")
		case into.CanInt() && exact.Num().IsInt64():
			into.SetInt(exact.Num().Int64())
		case into.CanUint() && exact.Num().IsUint64():
			into.SetUint(exact.Num().Uint64())
		default:
			return newIssue("must fit in an %v", into.Kind())
		}
		return nil
	},
	encode: func(out *writer, value reflect.Value) *Issue {
		if value.CanInt() {
			out.data = strconv.AppendInt(out.data, value.Int(), 10)
		} else {
			out.data = strconv.AppendUint(out.data, value.Uint(), 10)
		}
		return nil
	},
}

// checkMagnitude refuses a number whose exact value would take long to work out, such as 1e999999.
func checkMagnitude(number []byte) *Issue {
	const longest, largestExponent = 1000, 999
	exponent := 0
	if at := bytes.IndexAny(number, "eE"); at >= 0 {
		// Out of range, this gives the largest int, which is refused too.
		exponent, _ = strconv.Atoi(string(number[at+1:]))
	}
	if len(number) > longest || exponent > largestExponent || exponent < -largestExponent {
		return newIssue("must have at most %d digits, and an exponent of at most %d", longest, largestExponent)
	}
	return nil
}

func parseExactly(number []byte) (*big.Rat, *Issue) {
	if issue := checkMagnitude(number); issue != nil {
		return nil, issue
	}
	exact, _ := new(big.Rat).SetString(string(number))
	return exact, nil
}

var floatCodec = codec{
	decode: func(in *scanner, into reflect.Value) *Issue {
		in.peek()
		text, issue := in.readNumber()
		if issue != nil {
			return newIssue("must be a number")
		}
		number, err := strconv.ParseFloat(string(text), 64)
		if err != nil {
			return newIssue("must fit in a float64")
		}
		if math.Abs(number) >= 1<<53 && isRounded(text, number) {
			return newIssue("is an integer that a float64 would round")
		}
		into.SetFloat(number)
		return nil
	},
	encode: func(out *writer, value reflect.Value) *Issue {
		number := value.Float()
		size := math.Abs(number)
		if math.IsNaN(size) || math.IsInf(size, 0) {
			return newIssue("must be a finite number")
		}
		format := byte('f')
		if size != 0 && (size < 1e-6 || size >= 1e21) {
			format = 'e'
		}
		out.data = strconv.AppendFloat(out.data, number, format, -1, 64)
		return nil
	},
}

// isRounded is whether a text is a 64-bit integer, and is neither the float's exact value nor its shortest spelling.
func isRounded(text []byte, number float64) bool {
	whole, ok := new(big.Int).SetString(string(text), 10)
	if !ok || whole.BitLen() > 64 {
		return false
	}
	_, accuracy := whole.Float64()
	return accuracy != big.Exact && strconv.FormatFloat(number, 'f', -1, 64) != string(text)
}

var numberCodec = codec{
	decode: func(in *scanner, into reflect.Value) *Issue {
		in.peek()
		text, issue := in.readNumber()
		into.SetString(string(text))
		return issue
	},
	encode: func(out *writer, value reflect.Value) *Issue {
		in := scanner{data: []byte(value.String())}
		if _, issue := in.readNumber(); issue != nil || in.expectEnd() != nil {
			return newIssue("must be a number")
		}
		out.data = append(out.data, in.data...)
		return nil
	},
}

var rawCodec = codec{
	decode: func(in *scanner, into reflect.Value) *Issue {
		raw, issue := in.readRaw()
		into.SetBytes(bytes.Clone(raw))
		return issue
	},
	encode: func(out *writer, value reflect.Value) *Issue {
		if value.Len() == 0 {
			return nullCodec.encode(out, value)
		}
		in := scanner{data: value.Bytes(), depth: out.depth}
		raw, issue := in.readRaw()
		if issue != nil {
			return issue
		}
		out.data = append(out.data, raw...)
		return in.expectEnd()
	},
}

// A pointer is nil for null. Where nil means that a field is absent, the struct's codec deals with it.
func buildPointer(inner *codec) codec {
	return codec{
		decode: func(in *scanner, into reflect.Value) *Issue {
			if in.accept("null") {
				into.SetZero()
				return nil
			}
			return decodePointee(in, inner, into)
		},
		encode: func(out *writer, value reflect.Value) *Issue {
			if value.IsNil() {
				return nullCodec.encode(out, value)
			}
			return inner.encode(out, value.Elem())
		},
	}
}

func decodePointee(in *scanner, inner *codec, pointer reflect.Value) *Issue {
	pointer.Set(reflect.New(pointer.Type().Elem()))
	return inner.decode(in, pointer.Elem())
}

// A nil slice is an empty list, and an empty list never decodes as nil, which would mean absent.
func buildList(item *codec) codec {
	return codec{
		decode: func(in *scanner, into reflect.Value) *Issue {
			if in.peek() != '[' {
				return newIssue("must be an array")
			}
			into.SetZero()
			issue := in.readItems(func(int) *Issue { return decodeNextItem(in, item, into) })
			if into.IsNil() {
				into.Set(reflect.MakeSlice(into.Type(), 0, 0))
			}
			return issue
		},
		encode: func(out *writer, value reflect.Value) *Issue {
			issue := out.open('[')
			for index := 0; issue == nil && index < value.Len(); index++ {
				if issue = out.entry(nil, item, value.Index(index)); issue != nil {
					return issue.under(index)
				}
			}
			out.close(']')
			return issue
		},
	}
}

func decodeNextItem(in *scanner, item *codec, list reflect.Value) *Issue {
	length := list.Len()
	list.Grow(1)
	list.SetLen(length + 1)
	return item.decode(in, list.Index(length))
}

func buildMap(inner *codec) codec {
	return codec{
		decode: func(in *scanner, into reflect.Value) *Issue {
			if in.peek() != '{' {
				return newIssue("must be an object")
			}
			into.Set(reflect.MakeMap(into.Type()))
			return in.readFields(func(key []byte) *Issue { return decodeEntry(in, inner, into, key) })
		},
		encode: func(out *writer, value reflect.Value) *Issue {
			issue := out.open('{')
			if issue == nil {
				issue = encodeEntries(out, inner, value, nil)
			}
			out.close('}')
			return issue
		},
	}
}

func decodeEntry(in *scanner, inner *codec, into reflect.Value, key []byte) *Issue {
	// Most maps hold raw JSON, which needs no reflection.
	if fields, ok := into.Interface().(map[string]json.RawMessage); ok {
		raw, issue := in.readRaw()
		fields[string(key)] = bytes.Clone(raw)
		return issue
	}
	value := reflect.New(into.Type().Elem()).Elem()
	issue := inner.decode(in, value)
	into.SetMapIndex(reflect.ValueOf(string(key)), value)
	return issue
}

// encodeEntries writes a map in the order of its keys. None may be among the declared fields of its struct.
func encodeEntries(out *writer, inner *codec, entries reflect.Value, declared map[string]int) *Issue {
	if entries.Len() == 0 {
		return nil
	}
	keys := entries.MapKeys()
	slices.SortFunc(keys, func(a, b reflect.Value) int { return strings.Compare(a.String(), b.String()) })
	for _, key := range keys {
		if _, ok := declared[key.String()]; ok {
			return newIssue("has a field of its own, and must not be in Extra").under(key.String())
		}
		out.data = append(appendString(out.data, key.String()), ':')
		if issue := out.entry(nil, inner, entries.MapIndex(key)); issue != nil {
			return issue.under(key.String())
		}
	}
	return nil
}
