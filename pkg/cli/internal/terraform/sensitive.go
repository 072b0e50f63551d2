package terraform

import (
	"bytes"
	"encoding/json"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/command"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/report"
)

const (
	concealed = "(sensitive)"
	// A value shorter than shortestPart is hidden only where it stands as a word. OpenStack stores no text beyond longestStored.
	shortestPart, longestStored = 4, 255
)

// sensitiveValues holds what the plan marks as sensitive, in small letters. The cloud may show such a value too.
type sensitiveValues struct {
	texts map[string]bool
	// lengths lists the lengths of the texts that start with each byte, the longest first.
	lengths [256][]int
}

func (s *sensitiveValues) learn(c change) {
	s.learnMarked(c.before, c.sensitiveBefore)
	s.learnMarked(c.after, c.sensitiveAfter)
}

func (s *sensitiveValues) learnMarked(value, mask any) {
	if mask == nil || mask == false {
		return
	}
	switch value := value.(type) {
	case attributes:
		for name, inner := range value {
			s.learnMarked(inner, part(mask, name))
		}
	case []any:
		masks, hasEach := mask.([]any)
		for i, item := range value {
			if !hasEach {
				s.learnMarked(item, mask)
			} else if i < len(masks) {
				s.learnMarked(item, masks[i])
			}
		}
	case float64:
		s.learnMarked(strconv.FormatFloat(value, 'f', -1, 64), mask)
	case string:
		if mask == true && len(value) <= longestStored {
			// Rules and commands quote a name before the report is made.
			quoted := strconv.Quote(value)
			s.add(value, report.Escape(value), quoted[1:len(quoted)-1], strings.Trim(strings.TrimPrefix(command.Quote(value), "$"), "'"))
		}
	}
}

func (s *sensitiveValues) add(spellings ...string) {
	if s.texts == nil {
		s.texts = map[string]bool{}
	}
	for _, text := range spellings {
		if text = lower(strings.TrimSpace(text)); text != "" {
			s.texts[text] = true
			lengths := &s.lengths[text[0]]
			if at, found := slices.BinarySearchFunc(*lengths, len(text), func(a, b int) int { return b - a }); !found {
				*lengths = slices.Insert(*lengths, at, len(text))
			}
		}
	}
}

// lower keeps every byte in its place, which strings.ToLower does not.
func lower(text string) string {
	small := []byte(text)
	for i, b := range small {
		if 'A' <= b && b <= 'Z' {
			small[i] += 'a' - 'A'
		}
	}
	return string(small)
}

func (s *sensitiveValues) hide(text string) string {
	var out strings.Builder
	small := lower(text)
	for at := 0; at < len(text); {
		if length := s.lengthAt(small, at); length > 0 {
			out.WriteString(concealed)
			at += length
		} else {
			out.WriteByte(text[at])
			at++
		}
	}
	return out.String()
}

func (s *sensitiveValues) lengthAt(text string, start int) int {
	for _, length := range s.lengths[text[start]] {
		end := start + length
		if end > len(text) || !s.texts[text[start:end]] {
			continue
		}
		// A number is not a part of a longer one, and a short value is not a part of a word or an address.
		inNumber := isDigit(text, start-1) && isDigit(text, start) || isDigit(text, end-1) && isDigit(text, end)
		if !inNumber && (length >= shortestPart || !goesOn(text, start-1, -1) && !goesOn(text, end, 1)) {
			return length
		}
	}
	return 0
}

func isDigit(text string, at int) bool {
	return at >= 0 && at < len(text) && '0' <= text[at] && text[at] <= '9'
}

func goesOn(text string, at, direction int) bool {
	return at >= 0 && at < len(text) && (isDigit(text, at) || 'a' <= text[at] && text[at] <= 'z' || text[at] == '.' && isDigit(text, at+direction))
}

// Conceal takes the plan's sensitive values out of a document, before any format quotes or escapes them. It takes a pointer.
// Everything that the document refers to must be its own.
func (p *Plan) Conceal(document any) {
	if p != nil && len(p.sensitive.texts) > 0 {
		p.sensitive.conceal(reflect.ValueOf(document))
	}
}

// ownWords names the fields that hold only the plugin's own words, on which formats and programs depend.
var ownWords = strings.Fields("APIVersion Kind Rule Fingerprint CausedBy Checked NotApplicable Verb Needs Change Step")

func (s *sensitiveValues) conceal(value reflect.Value) {
	switch kind := value.Kind(); {
	case value.IsValid() && value.Type() == reflect.TypeFor[json.RawMessage]():
		value.SetBytes(s.hideInJSON(value.Bytes()))
	// A string of another type, such as a severity, is one of the plugin's constants.
	case kind == reflect.String && value.Type() == reflect.TypeFor[string]():
		value.SetString(s.hide(value.String()))
	case kind == reflect.Pointer:
		s.conceal(value.Elem())
	case kind == reflect.Slice:
		for i := range value.Len() {
			s.conceal(value.Index(i))
		}
	case kind == reflect.Map:
		for key, item := range value.Seq2() {
			copied := reflect.New(item.Type()).Elem()
			copied.Set(item)
			s.conceal(copied)
			value.SetMapIndex(key, copied)
		}
	case kind == reflect.Struct:
		for field, inner := range value.Fields() {
			if (field.IsExported() || field.Anonymous) && !slices.Contains(ownWords, field.Name) {
				s.conceal(inner)
			}
		}
	}
}

func (s *sensitiveValues) hideInJSON(text []byte) []byte {
	var out []byte
	decoder, copied := jsontext.NewDecoder(bytes.NewReader(text), jsontext.AllowInvalidUTF8(true)), 0
	for kind := decoder.PeekKind(); kind != 0; kind = decoder.PeekKind() {
		if kind != '"' && kind != '0' {
			_, _ = decoder.ReadToken()
			continue
		}
		raw, _ := decoder.ReadValue()
		plain, end := []byte(raw), int(decoder.InputOffset())
		if kind == '"' {
			plain, _ = jsontext.AppendUnquote(nil, raw)
		}
		// A key is the rule's own word, unless it is an ID or an address.
		within, position := decoder.StackIndex(decoder.StackDepth())
		isWord := within == '{' && position%2 == 1 && !bytes.ContainsAny(plain, ".:-")
		if hidden := s.hide(string(plain)); hidden != string(plain) && !isWord {
			out, _ = jsontext.AppendQuote(append(out, text[copied:end-len(raw)]...), hidden)
			copied = end
		}
	}
	return append(out, text[copied:]...)
}
