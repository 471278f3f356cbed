package wire

import (
	"encoding/json"
	"fmt"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"
)

// JSON as text: a scanner that reads it in place, and the writing of strings.
//
// A JSON string may hold half of a surrogate pair, which UTF-8 cannot. It is kept as the three
// bytes that its number would have (WTF-8), so that it is written back as it came.

// MaxDepth is how deeply a value may be nested.
const MaxDepth = 512

var tooDeep = fmt.Sprintf("must not be nested more than %d levels deep", MaxDepth)

type scanner struct {
	data  []byte
	at    int
	depth int
}

// peek skips white space, and gives the next byte, or 0 at the end.
func (in *scanner) peek() byte {
	for ; in.at < len(in.data); in.at++ {
		if next := in.data[in.at]; next != ' ' && next != '\n' && next != '\t' && next != '\r' {
			return next
		}
	}
	return 0
}

func (in *scanner) malformed() *Issue {
	return newIssue("is not JSON at byte %d", in.at)
}

func (in *scanner) expectEnd() *Issue {
	if in.peek(); in.at < len(in.data) {
		return in.malformed()
	}
	return nil
}

// accept reads a word such as null, if it comes next.
func (in *scanner) accept(word string) bool {
	in.peek()
	end := in.at + len(word)
	if end > len(in.data) || string(in.data[in.at:end]) != word {
		return false
	}
	in.at = end
	return true
}

// enter steps into the array or object that starts here, and says whether it has anything in it.
func (in *scanner) enter(closing byte) (bool, *Issue) {
	if in.depth++; in.depth > MaxDepth+1 {
		return false, &Issue{Path: []any{}, Message: tooDeep}
	}
	in.at++
	if in.peek() == closing {
		return in.advance(closing)
	}
	return true, nil
}

// advance reads a comma and says true, or steps out at the closing bracket.
func (in *scanner) advance(closing byte) (bool, *Issue) {
	switch in.peek() {
	case ',':
		in.at++
		return true, nil
	case closing:
		in.at++
		in.depth--
		return false, nil
	}
	return false, in.malformed()
}

// readFields calls read for each field of the object that starts here. It must read the value.
func (in *scanner) readFields(read func(key []byte) *Issue) *Issue {
	more, issue := in.enter('}')
	for ; more; more, issue = in.advance('}') {
		if in.peek() != '"' {
			return in.malformed()
		}
		key, issue := in.readString()
		if issue != nil {
			return issue
		}
		if in.peek() != ':' {
			return in.malformed()
		}
		in.at++
		if issue := read(key); issue != nil {
			return issue.under(string(key))
		}
	}
	return issue
}

// readItems calls read for each item of the array that starts here. It must read the item.
func (in *scanner) readItems(read func(index int) *Issue) *Issue {
	more, issue := in.enter(']')
	for index := 0; more; more, issue = in.advance(']') {
		if issue := read(index); issue != nil {
			return issue.under(index)
		}
		index++
	}
	return issue
}

// readRaw gives the text of the next value.
func (in *scanner) readRaw() (json.RawMessage, *Issue) {
	in.peek()
	start := in.at
	issue := in.skip()
	return in.data[start:in.at:in.at], issue
}

func (in *scanner) skip() (issue *Issue) {
	switch in.peek() {
	case '{':
		return in.readFields(func([]byte) *Issue { return in.skip() })
	case '[':
		return in.readItems(func(int) *Issue { return in.skip() })
	case '"':
		_, issue = in.readString()
	case 't', 'f', 'n':
		if !in.accept("true") && !in.accept("false") && !in.accept("null") {
			return in.malformed()
		}
	default:
		_, issue = in.readNumber()
	}
	return issue
}

func (in *scanner) readNumber() ([]byte, *Issue) {
	start := in.at
	take := func(one, other byte) bool {
		if in.at < len(in.data) && (in.data[in.at] == one || in.data[in.at] == other) {
			in.at++
			return true
		}
		return false
	}
	takeDigits := func() bool {
		first := in.at
		for in.at < len(in.data) && in.data[in.at]-'0' < 10 {
			in.at++
		}
		return in.at > first
	}
	take('-', '-')
	ok := take('0', '0') || takeDigits()
	if ok && take('.', '.') {
		ok = takeDigits()
	}
	if ok && take('e', 'E') {
		take('+', '-')
		ok = takeDigits()
	}
	if !ok {
		return nil, in.malformed()
	}
	return in.data[start:in.at], nil
}

// isPlain says which bytes stand for themselves in a JSON string, and are ASCII.
var isPlain = func() (table [256]bool) {
	for character := ' '; character < utf8.RuneSelf; character++ {
		table[character] = character != '"' && character != '\\'
	}
	return table
}()

// readString gives the string that starts here. It shares memory with the input unless it has escapes.
func (in *scanner) readString() ([]byte, *Issue) {
	data := in.data
	start := in.at + 1
	var text []byte
	for at := start; at < len(data); {
		switch next := data[at]; {
		case isPlain[next]:
			at++
		case next == '"':
			in.at = at + 1
			if text == nil {
				return data[start:at], nil
			}
			return append(text, data[start:at]...), nil
		case next == '\\':
			character, size := readEscape(data[at:])
			if size == 0 {
				in.at = at
				return nil, in.malformed()
			}
			text = appendRune(append(text, data[start:at]...), character)
			at += size
			start = at
		default:
			_, size := utf8.DecodeRune(data[at:])
			if size < 2 {
				in.at = at
				return nil, in.malformed()
			}
			at += size
		}
	}
	in.at = len(data)
	return nil, in.malformed()
}

var escapes = [256]rune{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

// readEscape gives the character of the escape that data starts with, and its size, which is 0 if it is none.
func readEscape(data []byte) (rune, int) {
	if len(data) > 1 && escapes[data[1]] != 0 {
		return escapes[data[1]], 2
	}
	first := readUnit(data)
	if first < 0 {
		return 0, 0
	}
	if pair := utf16.DecodeRune(first, readUnit(data[6:])); pair != utf8.RuneError {
		return pair, 12
	}
	return first, 6
}

// readUnit gives the number of the \u escape that data starts with, or -1.
func readUnit(data []byte) rune {
	if len(data) < 6 || data[0] != '\\' || data[1] != 'u' {
		return -1
	}
	unit, err := strconv.ParseUint(string(data[2:6]), 16, 16)
	if err != nil {
		return -1
	}
	return rune(unit)
}

func appendRune(text []byte, character rune) []byte {
	if utf16.IsSurrogate(character) {
		return append(text, 0xed, 0x80|byte(character>>6)&0x3f, 0x80|byte(character)&0x3f)
	}
	return utf8.AppendRune(text, character)
}

// appendString writes a JSON string. A byte that is not UTF-8 becomes U+FFFD, as in encoding/json.
func appendString(out []byte, text string) []byte {
	out = append(out, '"')
	start := 0
	for at := 0; at < len(text); {
		if isPlain[text[at]] {
			at++
			continue
		}
		character, size := utf8.DecodeRuneInString(text[at:])
		if size > 1 {
			at += size
			continue
		}
		if rest := text[at:]; len(rest) > 2 && rest[0] == 0xed && rest[1]&0xe0 == 0xa0 && rest[2]&0xc0 == 0x80 {
			character, size = 0xd000|rune(rest[1]&0x3f)<<6|rune(rest[2]&0x3f), 3
		}
		out = append(out, text[start:at]...)
		switch character {
		case '"', '\\':
			out = append(out, '\\', byte(character))
		case '\n':
			out = append(out, '\\', 'n')
		default:
			out = fmt.Appendf(out, `\u%04x`, character)
		}
		at += size
		start = at
	}
	return append(append(out, text[start:]...), '"')
}
