package wire

import (
	"reflect"
	"strings"
)

// The codecs of Go structs, which stand for objects, tuples and unions.

func (made codecSet) buildComposite(of reflect.Type) codec {
	if union, ok := unions.Load(of); ok {
		return made.buildUnion(of, union.(Union))
	}
	// An outcome's wrapper only embeds the type that it stands for.
	if of.NumField() == 1 && of.Field(0).Anonymous {
		inner := made.get(of.Field(0).Type)
		return codec{
			decode: func(in *scanner, into reflect.Value) *Issue { return inner.decode(in, into.Field(0)) },
			encode: func(out *writer, value reflect.Value) *Issue { return inner.encode(out, value.Field(0)) },
		}
	}
	if of.NumField() > 0 && of.Field(0).Tag.Get("item") != "" {
		return made.buildTuple(of)
	}
	return made.buildObject(of)
}

// presence is how a field or an item says that it is absent.
type presence int

const (
	always presence = iota
	unlessNil
	unlessNilPointer
	ifPresent
	unlessOmitted
)

// slot is a field of a Go struct that may have no value.
type slot struct {
	presence presence
	codec    *codec
	// initial is sent in place of a zero value.
	initial reflect.Value
}

func (made codecSet) buildSlot(field reflect.StructField, isOptional bool) slot {
	var built slot
	of := field.Type
	switch {
	case !isOptional:
	case of.Implements(reflect.TypeFor[interface{ isOptional() }]()):
		built.presence, of = ifPresent, of.Field(0).Type
	case of.Implements(reflect.TypeFor[interface{ isTag() }]()):
		built.presence, of = unlessOmitted, of.Field(0).Type
	case of.Kind() == reflect.Pointer:
		built.presence, of = unlessNilPointer, of.Elem()
	default:
		built.presence = unlessNil
	}
	built.codec = made.get(of)
	if text, ok := field.Tag.Lookup("initial"); ok {
		built.initial = reflect.New(of).Elem()
		// Only scalars have this tag, and their codecs are whole at once.
		if of.Kind() == reflect.String {
			built.initial.SetString(text)
		} else if issue := built.codec.decode(&scanner{data: []byte(text)}, built.initial); issue != nil {
			panic("wire: the initial value of " + field.Name + " " + issue.Message)
		}
	}
	return built
}

func (slot *slot) decode(in *scanner, into reflect.Value) *Issue {
	switch slot.presence {
	case unlessNilPointer:
		return decodePointee(in, slot.codec, into)
	case ifPresent, unlessOmitted:
		into.Field(1).SetBool(slot.presence == ifPresent)
		into = into.Field(0)
	}
	return slot.codec.decode(in, into)
}

// read gives the value to send, if there is one.
func (slot *slot) read(field reflect.Value) (reflect.Value, bool) {
	switch slot.presence {
	case unlessNil:
		return field, !field.IsNil()
	case unlessNilPointer:
		return field.Elem(), !field.IsNil()
	case ifPresent:
		// A value that was set without Present is meant too.
		return field.Field(0), field.Field(1).Bool() || !field.Field(0).IsZero()
	case unlessOmitted:
		if field.Field(1).Bool() {
			return field, false
		}
		field = field.Field(0)
	}
	if slot.initial.IsValid() && field.IsZero() {
		return slot.initial, true
	}
	return field, true
}

// leaveOut deals with a field that the JSON lacks.
func (slot *slot) leaveOut(field reflect.Value) *Issue {
	switch {
	case slot.presence == unlessOmitted:
		field.Field(0).Set(slot.initial)
		field.Field(1).SetBool(true)
	case slot.presence != always:
	case slot.initial.IsValid():
		field.Set(slot.initial)
	default:
		return newIssue("is required")
	}
	return nil
}

func readKey(field reflect.StructField) (key string, isOptional bool) {
	key, options, _ := strings.Cut(field.Tag.Get("json"), ",")
	if spelt, ok := field.Tag.Lookup("key"); ok {
		key = spelt
	}
	return key, options == "omitzero"
}

// The last field of an object's struct is Extra.
func (made codecSet) buildObject(of reflect.Type) codec {
	type field struct {
		slot
		key    string
		prefix []byte
	}
	count := of.NumField() - 1
	fields := make([]field, count)
	indexes := make(map[string]int, count)
	for index := range fields {
		key, isOptional := readKey(of.Field(index))
		slot := made.buildSlot(of.Field(index), isOptional)
		fields[index] = field{slot, key, append(appendString(nil, key), ':')}
		indexes[key] = index
	}
	others := made.get(of.Field(count).Type.Elem())

	return codec{
		decode: func(in *scanner, into reflect.Value) *Issue {
			if in.peek() != '{' {
				return newIssue("must be an object")
			}
			// A repeated key gives the same place a second value, and nothing of the first may stay.
			into.SetZero()
			seen := make([]bool, 0, 32)
			seen = append(seen, make([]bool, count)...)
			issue := in.readFields(func(key []byte) *Issue {
				if index, ok := indexes[string(key)]; ok {
					seen[index] = true
					return fields[index].decode(in, into.Field(index))
				}
				extra := into.Field(count)
				if extra.IsNil() {
					extra.Set(reflect.MakeMap(extra.Type()))
				}
				return decodeEntry(in, others, extra, key)
			})
			for index := 0; issue == nil && index < count; index++ {
				if seen[index] {
					continue
				}
				if issue = fields[index].leaveOut(into.Field(index)); issue != nil {
					return issue.under(fields[index].key)
				}
			}
			return issue
		},
		encode: func(out *writer, value reflect.Value) *Issue {
			if issue := out.open('{'); issue != nil {
				return issue
			}
			for index := range fields {
				field := &fields[index]
				if inner, ok := field.read(value.Field(index)); ok {
					if issue := out.entry(field.prefix, field.codec, inner); issue != nil {
						return issue.under(field.key)
					}
				}
			}
			issue := encodeEntries(out, others, value.Field(count), indexes)
			out.close('}')
			return issue
		},
	}
}

func (made codecSet) buildTuple(of reflect.Type) codec {
	var items []slot
	var rest *codec
	for index := range of.NumField() {
		if field := of.Field(index); field.Tag.Get("item") == "rest" {
			rest = made.get(field.Type.Elem())
		} else {
			items = append(items, made.buildSlot(field, field.Tag.Get("item") == "optional"))
		}
	}

	return codec{
		decode: func(in *scanner, into reflect.Value) *Issue {
			if in.peek() != '[' {
				return newIssue("must be an array")
			}
			into.SetZero()
			length := 0
			issue := in.readItems(func(index int) *Issue {
				length++
				if index < len(items) {
					return items[index].decode(in, into.Field(index))
				}
				if rest == nil {
					return newIssue("is not allowed")
				}
				return decodeNextItem(in, rest, into.Field(len(items)))
			})
			if issue == nil && length < len(items) && items[length].presence == always {
				return newIssue("is required").under(length)
			}
			return issue
		},
		encode: func(out *writer, value reflect.Value) *Issue {
			issue := out.open('[')
			written := 0
			write := func(index int, inner *codec, item reflect.Value) {
				if written < index {
					issue = newIssue("is required, since a later item is set").under(written)
				} else if issue = out.entry(nil, inner, item); issue != nil {
					issue = issue.under(index)
				}
				written++
			}
			for index := 0; issue == nil && index < len(items); index++ {
				if item, ok := items[index].read(value.Field(index)); ok {
					write(index, items[index].codec, item)
				}
			}
			for index := 0; issue == nil && rest != nil && index < value.Field(len(items)).Len(); index++ {
				write(len(items)+index, rest, value.Field(len(items)).Index(index))
			}
			out.close(']')
			return issue
		},
	}
}
