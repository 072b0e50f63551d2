package textfile

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"regexp"
	"runtime"

	"golang.org/x/sync/errgroup"
)

// No YAML library for Go can stream, and a snapshot of 5,000 nodes takes over 1 GB when it is parsed at once.
// So a large text is cut at the lines that start an entry of a block mapping or sequence, and the library converts each part.

const (
	partSize = 256 << 10
	// maxCutDepth reaches the objects of a snapshot's peers.
	maxCutDepth = 6
	// maxGrowth is how much larger than its text a part may become through aliases.
	maxGrowth = 4
)

var (
	errCannotCut = fmt.Errorf("it is not JSON, and as YAML it has a value that is larger than the limit of %d MiB. Convert it to JSON", maxParsedAtOnce>>20)
	ownHeader    = regexp.MustCompile(`^["']?apiVersion["']?: *["']?kubectl-openstack/`)
)

// part is either JSON that joins other parts, or YAML entries whose JSON is not there yet.
type part struct {
	json []byte
	yaml []byte
	// line is where the YAML starts, and opening is the bracket that its JSON must start with.
	line    int
	opening byte
}

func convertInParts(text []byte) ([]byte, error) {
	if len(text) > MaxSettings && !hasOwnHeader(text) {
		return nil, errors.New("it is not JSON, nor YAML with the line `apiVersion: kubectl-openstack/v1`; unpack it if it is compressed")
	}
	parts, err := cutBlock(text, 1, 0)
	if err != nil {
		return nil, err
	}
	group, failed := errgroup.WithContext(context.Background())
	group.SetLimit(min(runtime.GOMAXPROCS(0), 4))
	converted := make([][]byte, len(parts))
	for i, p := range parts {
		if failed.Err() != nil {
			break
		}
		group.Go(func() (err error) {
			converted[i], err = p.convert()
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return bytes.Join(converted, nil), nil
}

func hasOwnHeader(text []byte) bool {
	for line := range bytes.Lines(text) {
		if line[0] != ' ' && line[0] != '-' && ownHeader.Match(line) {
			return true
		}
	}
	return false
}

// convert returns the part's JSON without the brackets around its entries.
func (p part) convert() ([]byte, error) {
	if p.yaml == nil {
		return p.json, nil
	}
	converted, err := convert(p.yaml, maxGrowth*max(len(p.yaml), partSize))
	if err == nil && (len(converted) <= 2 || converted[0] != p.opening) {
		err = errors.New("it is not valid JSON or YAML; check its indentation and quotes")
	}
	if err != nil {
		return nil, fmt.Errorf("counting lines from line %d, %w", p.line, err)
	}
	return converted[1 : len(converted)-1], nil
}

// cutBlock returns the parts of one mapping or sequence, with its brackets and commas.
func cutBlock(text []byte, line, depth int) ([]part, error) {
	if depth > maxCutDepth {
		return nil, errCannotCut
	}
	runs, opening, err := entryRuns(text, line)
	if err != nil {
		return nil, err
	}
	parts := []part{{json: []byte{opening}}}
	for i, run := range runs {
		if i > 0 {
			parts = append(parts, part{json: []byte(",")})
		}
		if len(run.yaml) <= maxParsedAtOnce {
			parts = append(parts, run)
			continue
		}
		inner, err := cutEntry(run, depth)
		if err != nil {
			return nil, err
		}
		parts = append(parts, inner...)
	}
	return append(parts, part{json: []byte{map[byte]byte{'{': '}', '[': ']'}[opening]}}), nil
}

// cutEntry cuts one entry that is too large for the parser.
func cutEntry(entry part, depth int) ([]part, error) {
	if entry.opening == '[' {
		return cutBlock(bytes.Replace(entry.yaml, []byte("-"), []byte(" "), 1), entry.line, depth+1)
	}
	first, rest, _ := bytes.Cut(entry.yaml, []byte("\n"))
	if len(first) > partSize {
		return nil, errCannotCut
	}
	entry.yaml = first
	member, err := entry.convert()
	key, valueFollows := bytes.CutSuffix(member, []byte("null"))
	if err != nil || !valueFollows {
		return nil, errCannotCut
	}
	value, err := cutBlock(rest, entry.line+1, depth+1)
	return append([]part{{json: key}}, value...), err
}

// entryRuns groups the entries of a block into runs of about partSize. An entry that is larger than that is a run of its own.
func entryRuns(text []byte, line int) (runs []part, opening byte, err error) {
	type position struct{ offset, line int }
	var run, entry position
	closeEntry := func(end position) {
		if end.offset-run.offset > partSize && entry != run {
			runs, run = append(runs, part{yaml: text[run.offset:entry.offset], line: run.line, opening: opening}), entry
		}
		entry = end
	}
	indent, ended, here := -1, false, position{0, line}
	for whole := range bytes.Lines(text) {
		start := here
		here = position{here.offset + len(whole), here.line + 1}
		content := bytes.TrimLeft(whole, " ")
		column := len(whole) - len(content)
		switch {
		case len(bytes.TrimSpace(content)) == 0 || content[0] == '#' || column == 0 && content[0] == '%':
		case column == 0 && (startsWithMark(content, "---") || startsWithMark(content, "...")):
			ended = indent >= 0
		case ended:
			return nil, 0, errSeveralDocuments
		case indent < 0:
			indent, run, entry, opening = column, start, start, '{'
			if startsWithMark(content, "-") {
				opening = '['
			}
		case column < indent:
			return nil, 0, fmt.Errorf("it is not valid JSON or YAML; check the indentation of line %d", start.line)
		// A sequence may stand at the indentation of its key, and ":" gives the value of a long key.
		case column == indent && (opening == '[' || !startsWithMark(content, "-") && !startsWithMark(content, ":")):
			closeEntry(start)
		}
	}
	if indent < 0 {
		return nil, 0, ErrEmpty
	}
	closeEntry(here)
	return append(runs, part{yaml: text[run.offset:], line: run.line, opening: opening}), opening, nil
}

func startsWithMark(content []byte, mark string) bool {
	rest, found := bytes.CutPrefix(content, []byte(mark))
	return found && (len(rest) == 0 || rest[0] == ' ' || rest[0] == '\r' || rest[0] == '\n')
}
