package wire

import (
	"encoding/json"
	"reflect"
	"strconv"
	"sync"
)

// JSONTypes is a set of the types that a JSON value may have.
type JSONTypes uint8

// The types of JSON.
const (
	IsNull JSONTypes = 1 << iota
	IsBoolean
	IsNumber
	IsString
	IsArray
	IsObject
)

// Union says how to find the member of a union that a value is.
// Its Go type is a struct with a field for each member, of which exactly one is set.
type Union struct {
	// Tag is the key whose value tells the objects apart, if HasTag is set.
	Tag    string
	HasTag bool
	// Nullable is whether null is valid. It is the value in which no member is set.
	Nullable bool
	// Members are in the order of the struct's fields.
	Members []Member
}

// Member is one alternative of a union.
type Member struct {
	Types JSONTypes
	// Tags are its values for the union's tag, as JSON.
	Tags []string
	// Check is set where another member has the same type, and no tag tells them apart.
	Check Check
}

var unions sync.Map

// RegisterUnion makes T a union. Generated packages call it from init.
func RegisterUnion[T any](union Union) {
	unions.Store(reflect.TypeFor[T](), union)
}

func (made codecSet) buildUnion(of reflect.Type, union Union) codec {
	slots := make([]slot, len(union.Members))
	keys := make([][]string, len(union.Members))
	byTag := map[string][]int{}
	for index, member := range union.Members {
		slots[index] = made.buildSlot(of.Field(index), true)
		keys[index] = listKeys(of.Field(index).Type)
		for _, tag := range member.Tags {
			tag = normaliseTag([]byte(tag))
			byTag[tag] = append(byTag[tag], index)
		}
	}

	// The scanner is a copy, so that the value can be read again.
	choose := func(in scanner) (int, *Issue) {
		found := findType(in.peek())
		candidates := make([]int, 0, 8)
		for index, member := range union.Members {
			if member.Types&found != 0 {
				candidates = append(candidates, index)
			}
		}
		if len(candidates) > 1 && found == IsObject && union.HasTag {
			tag, issue := readTag(in, union.Tag)
			if issue != nil {
				return 0, issue
			}
			if candidates = byTag[normaliseTag(tag)]; len(candidates) == 0 {
				return 0, newIssue("must be the tag of a member").under(union.Tag)
			}
		}
		if len(candidates) == 1 {
			return candidates[0], nil
		}
		value, issue := in.readValue()
		if issue != nil {
			return 0, issue
		}
		// Of the members that accept the value, take the one that has a field for most of its keys.
		object, _ := value.(map[string]any)
		best, mostKeys := 0, -1
		for _, index := range candidates {
			known := 0
			for _, key := range keys[index] {
				if _, ok := object[key]; ok {
					known++
				}
			}
			if known > mostKeys && union.Members[index].Check.accepts(value) {
				best, mostKeys = index, known
			}
		}
		if mostKeys < 0 {
			return 0, newIssue("must match an alternative")
		}
		return best, nil
	}

	return codec{
		decode: func(in *scanner, into reflect.Value) *Issue {
			into.SetZero()
			if union.Nullable && in.accept("null") {
				return nil
			}
			index, issue := choose(*in)
			if issue != nil {
				return issue
			}
			return slots[index].decode(in, into.Field(index))
		},
		encode: func(out *writer, value reflect.Value) *Issue {
			chosen := -1
			for index := range slots {
				if value.Field(index).IsNil() {
					continue
				}
				if chosen >= 0 {
					return newIssue("must have one member set, not both %s and %s", of.Field(chosen).Name, of.Field(index).Name)
				}
				chosen = index
			}
			if chosen < 0 && union.Nullable {
				return nullCodec.encode(out, value)
			}
			if chosen < 0 {
				return newIssue("must have one member of %s set", of.Name())
			}
			member, _ := slots[chosen].read(value.Field(chosen))
			return slots[chosen].codec.encode(out, member)
		},
	}
}

// findType gives the type of the JSON value that starts with a byte.
func findType(first byte) JSONTypes {
	switch first {
	case '{':
		return IsObject
	case '[':
		return IsArray
	case '"':
		return IsString
	case 't', 'f':
		return IsBoolean
	case 'n':
		return IsNull
	}
	return IsNumber
}

// readTag reads the whole object, since the last of a repeated key is the one that counts.
func readTag(in scanner, key string) (tag json.RawMessage, issue *Issue) {
	issue = in.readFields(func(each []byte) *Issue {
		raw, issue := in.readRaw()
		if string(each) == key {
			tag = raw
		}
		return issue
	})
	return tag, issue
}

// normaliseTag gives one text for all the spellings of a scalar, such as 1 and 1.0.
func normaliseTag(tag []byte) string {
	in := scanner{data: tag}
	switch findType(in.peek()) {
	case IsString:
		text, _ := in.readString()
		return `"` + string(text)
	case IsNumber:
		number, _ := strconv.ParseFloat(string(tag), 64)
		if len(tag) > 0 {
			return strconv.FormatFloat(number+0, 'g', -1, 64)
		}
	}
	return string(tag)
}

// listKeys gives the keys that a member has fields for, if it is an object.
func listKeys(of reflect.Type) (keys []string) {
	if of.Kind() != reflect.Pointer || of.Elem().Kind() != reflect.Struct {
		return nil
	}
	for index := range of.Elem().NumField() {
		if field := of.Elem().Field(index); field.Tag != "" && field.Tag.Get("item") == "" && field.Name != "Extra" {
			key, _ := readKey(field)
			keys = append(keys, key)
		}
	}
	return keys
}
