// Package saved gives tests the forms in which editors and shells save a text.
package saved

import (
	"strings"

	"golang.org/x/text/encoding/unicode"
)

// Forms returns the text in each form, by the form's name.
func Forms(text string) map[string][]byte {
	crlf := strings.ReplaceAll(text, "\n", "\r\n")
	utf16 := func(order unicode.Endianness) []byte {
		encoded, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().Bytes([]byte(crlf))
		return encoded
	}
	return map[string][]byte{
		"CRLF":               []byte(crlf),
		"byte-order mark":    []byte("\ufeff" + crlf),
		"UTF-16":             utf16(unicode.LittleEndian),
		"UTF-16, big-endian": utf16(unicode.BigEndian),
		"leading ---":        []byte("---\n" + text),
		"comment and ---":    []byte("# note\n---\n" + text),
		"no final newline":   []byte(strings.TrimRight(text, "\n")),
	}
}
