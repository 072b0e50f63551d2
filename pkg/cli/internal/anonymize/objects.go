package anonymize

import (
	"bytes"
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// treatment says what becomes of a field's strings, and of the keys of its objects. The zero value keeps only what is known.
type treatment int

const (
	// A value keeps its figure if it is one as a whole, such as "10Gi".
	asValue treatment = iota
	// A name never keeps a figure, so that it has the same pseudonym inside another name.
	asName
	// A setting keeps every figure that stands alone, as in "80,443".
	asSetting
	asConstant
	asDescription
	asMessage
	// The keys of these objects are data. Every key of the first is kept as a pseudonym, and of the second only one that a rule knows.
	keyedByNames
	keyedBySettings
	// In an OpenStack object, `metadata` holds settings.
	asOpenStackObject
)

var treatments = []struct {
	fields *regexp.Regexp
	treatment
}{
	{regexp.MustCompile(`^description$`), asDescription},
	{regexp.MustCompile(`(?i)(message|details?|note|request|certificate)$`), asMessage},
	{regexp.MustCompile(`^(labels|matchLabels|selector|nodeSelector|addresses|loadbalancerclass)$`), keyedByNames},
	{regexp.MustCompile(`^(annotations|flags|settings|data|volumeAttributes|parameters|extra_specs)$`), keyedBySettings},
	{regexp.MustCompile(`(?i)(name|namespace|tags|volume_type)$`), asName},
	{regexp.MustCompile(`(?i)(images?|ranges?|ports)$`), asSetting},
	{regexp.MustCompile(`(?i)(status|state|type|kind|protocol|policy|policies|mode|phase|reason|effect|operator|direction|algorithm|provider|` +
		`families|apiVersion|action|device_owner)$`), asConstant},
}

func (a *anonymizer) treatmentOf(field string) treatment {
	found, known := a.treatments[field]
	if known {
		return found
	}
	for _, entry := range treatments {
		if entry.fields.MatchString(field) {
			found = entry.treatment
			break
		}
	}
	a.treatments[field] = found
	return found
}

// object returns what is kept of one object of a list.
func (a *anonymizer) object(raw json.RawMessage, how treatment) (json.RawMessage, error) {
	a.decoder.Reset(bytes.NewBuffer(raw), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	return a.appendValue(make([]byte, 0, len(raw)/2), how)
}

func (a *anonymizer) appendValue(out []byte, how treatment) ([]byte, error) {
	switch a.decoder.PeekKind() {
	case '{':
		return a.appendObject(out, how)
	case '[':
		return a.appendList(out, how)
	case '"':
		token, err := a.decoder.ReadToken()
		if err != nil {
			return nil, err
		}
		return jsontext.AppendQuote(out, a.keep(token.String(), how))
	}
	value, err := a.decoder.ReadValue()
	return append(out, value...), err
}

func (a *anonymizer) appendList(out []byte, how treatment) ([]byte, error) {
	_, err := a.decoder.ReadToken()
	out = append(out, '[')
	// Kubernetes' `addresses` is a list of plain objects, and Nova's is keyed by networks.
	if how == keyedByNames {
		how = asValue
	}
	for err == nil && a.decoder.PeekKind() != ']' {
		out, err = a.appendValue(out, how)
		out = append(out, ',')
	}
	if err == nil {
		_, err = a.decoder.ReadToken()
	}
	return append(bytes.TrimSuffix(out, []byte(",")), ']'), err
}

func (a *anonymizer) appendObject(out []byte, how treatment) ([]byte, error) {
	type member struct {
		key        string
		start, end int
	}
	start, members := len(out), make([]member, 0, 16)
	_, err := a.decoder.ReadToken()
	for err == nil {
		var token jsontext.Token
		if token, err = a.decoder.ReadToken(); err != nil || token.Kind() == '}' {
			break
		}
		key, inner, kept := a.member(token.String(), how)
		if !kept {
			err = a.decoder.SkipValue()
			continue
		}
		begin := len(out)
		out, _ = jsontext.AppendQuote(out, key)
		out, err = a.appendValue(append(out, ':'), inner)
		members = append(members, member{key, begin, len(out)})
	}
	if err != nil {
		return nil, err
	}
	// The old order would show how the real keys sort. Keys that differ only in case have one pseudonym.
	slices.SortStableFunc(members, func(a, b member) int { return cmp.Compare(a.key, b.key) })
	a.scratch = append(a.scratch[:0], '{')
	for _, kept := range slices.CompactFunc(members, func(a, b member) bool { return a.key == b.key }) {
		a.scratch = append(append(a.scratch, out[kept.start:kept.end]...), ',')
	}
	return append(append(out[:start], bytes.TrimSuffix(a.scratch, []byte(","))...), '}'), nil
}

// member returns what becomes of a key, and how to treat its value.
func (a *anonymizer) member(key string, parent treatment) (string, treatment, bool) {
	switch isKnown := a.literals.Has(key); {
	case parent == asOpenStackObject && key == "metadata":
		return key, keyedBySettings, true
	case parent == keyedByNames:
		return a.keep(key, asName), asValue, true
	case parent == keyedBySettings && !isKnown:
		if a.phraseAt(key) == 0 {
			return "", asValue, false
		}
		return a.keep(key, asName), asSetting, true
	case parent == keyedBySettings && strings.HasSuffix(key, "name"), parent == keyedBySettings && strings.HasSuffix(key, "namespace"):
		return key, asName, true
	case parent == keyedBySettings:
		return key, asSetting, true
	case isKnown:
		return key, a.treatmentOf(key), true
	}
	return "", asValue, false
}
