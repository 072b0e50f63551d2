// Package loglines picks the known errors out of a controller's log.
package loglines

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
)

const (
	mostExamined = 200
	mostKept     = 30
	// A longer entry is a dump of some object. Cutting it could part a secret from the word that gives it away.
	longestEntry = 8192
)

var (
	klogHeader = regexp.MustCompile(`^([IWEF])\d{4} [\d:.]+ +\d+ \S+:\d+\] ?`)
	// OpenStack's client dumps requests as info, and the Ingress controller writes logrus' form.
	otherInfo = regexp.MustCompile(`^(?:\S+\s+){0,2}(?:level=(?:info|debug|trace)\b|(?:INFO|DEBUG)\b)`)
	// perAttempt is what differs between two attempts that fail in the same way.
	perAttempt = regexp.MustCompile(`req-[0-9a-f-]{36}|reconcileID\W+[0-9a-f-]{36}|\[ID:\d+\]|:\d{5}->`)
)

type entry struct {
	shapes.LogLine
	isError bool
}

// Known returns the newest of each error that has one of the signatures, oldest first, and without secrets.
// Each line of the log starts with its time.
func (f Filter) Known(log string) []shapes.LogLine {
	kept, seen := []shapes.LogLine{}, map[string]bool{}
	for _, e := range slices.Backward(entries(log)) {
		if len(kept) == mostKept || len(seen) == mostExamined {
			break
		}
		if !e.isError || len(e.Message) > longestEntry {
			continue
		}
		key := perAttempt.ReplaceAllString(e.Message, "")
		if seen[key] {
			continue
		}
		seen[key] = true
		if text, known := f.safeText(e.Message); known {
			kept = append(kept, shapes.LogLine{Time: e.Time, Message: text})
		}
	}
	slices.Reverse(kept)
	return kept
}

func entries(log string) []entry {
	var all []entry
	for line := range strings.Lines(log) {
		line, whole := strings.CutSuffix(line, "\n")
		stamp, text, _ := strings.Cut(strings.TrimSuffix(line, "\r"), " ")
		at, err := time.Parse(time.RFC3339Nano, stamp)
		if !whole || err != nil || text == "" {
			continue
		}
		next, starts := parse(text)
		if last := len(all) - 1; starts {
			next.Time = at.UTC().Format(time.RFC3339)
			all = append(all, next)
		} else if last >= 0 && all[last].isError && len(all[last].Message) <= longestEntry {
			all[last].Message += "\n" + text
		}
	}
	return all
}

// parse reports whether a line starts an entry. A line with no level is what a program prints as it gives up.
func parse(text string) (e entry, starts bool) {
	if header := klogHeader.FindStringSubmatch(text); header != nil {
		e.Message, e.isError = text[len(header[0]):], header[1] != "I"
		return e, true
	}
	var structured struct{ Msg, Level, Err, Error string }
	if text[0] == '{' && json.Unmarshal([]byte(text), &structured) == nil && structured.Msg != "" {
		e.Message, e.isError = text, structured.Err+structured.Error != "" || slices.Contains([]string{"error", "fatal"}, structured.Level)
		return e, true
	}
	e.Message, e.isError = text, !otherInfo.MatchString(text)
	return e, !strings.ContainsAny(text[:1], " \t{}[]<")
}
