package loglines

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var filter = NewFilter(
	[]string{`got 401|secret "\w+" not found`, `no luck(.*,)+ sadly`, `"https://[^"]+": EOF`},
	map[string][]json.RawMessage{"services": {json.RawMessage(`{"metadata":{"namespace":"shop","name":"checkout-2"}}`)}},
)

const (
	stamp   = "2026-01-02T12:00:00.123456789+01:00 "
	failure = stamp + "E0102 11:00:00.123456       1 controller.go:302] "
	info    = stamp + "I0102 11:00:00.123456       1 client.go:12] "
)

func TestOnlyKnownErrorsAreKept(t *testing.T) {
	for name, c := range map[string]struct {
		log  string
		want []string
	}{
		"a known error":        {failure + "got 401\r\n" + failure + "something else\n", []string{"got 401"}},
		"information":          {info + "got 401\n" + stamp + `time="x" level=info msg="got 401"` + "\n" + stamp + `{"msg":"got 401","v":2}` + "\n", nil},
		"a dumped body":        {info + "Response Body:\n" + stamp + "{\n" + stamp + `  "message": "got 401"` + "\n" + stamp + "}\n", nil},
		"last words":           {info + "starting\n" + stamp + "Error: got 401\n", []string{"Error: got 401"}},
		"several lines":        {failure + "err=<\n" + stamp + "\tgot 401\n" + stamp + " >\n", []string{"err=<\n\tgot 401\n >"}},
		"JSON":                 {stamp + `{"msg":"failed","err":"got 401"}` + "\n", []string{`{"msg":"failed","err":"got 401"}`}},
		"a quoted error":       {failure + `err="secret \"conf\" not found"` + "\n", []string{`err="secret "conf" not found"`}},
		"each attempt":         {failure + "[ID:1] got 401\n" + failure + "[ID:2] got 401\n", []string{"[ID:2] got 401"}},
		"a line that was cut":  {failure + "got 401 for hunter2, which is the passw", nil},
		"a line with no time":  {"got 401\n\n", nil},
		"a dump of an object":  {failure + "got 401 " + strings.Repeat("x ", longestEntry) + "\n", nil},
		"a password":           {failure + `got 401 for {\"password\":\"hunter 2\"}` + "\n", []string{`got 401 for {"password":"[redacted]"}`}},
		"a password below":     {failure + "got 401\n" + stamp + "\tpassword:\n" + stamp + "\t  hunter2\n", []string{"got 401\n\tpassword:[redacted]"}},
		"a block of YAML":      {failure + "got 401\n" + stamp + "\tpassword: |\n" + stamp + "\t  hunter 2\n", []string{"got 401\n\tpassword: [redacted]"}},
		"a variable":           {failure + `got 401 {"name":"OS_PASSWORD","value":"hunter2"}` + "\n", []string{`got 401 {"name":"OS_PASSWORD","value":"[redacted]"}`}},
		"a failed login":       {failure + `Post "https://keystone/v3/auth/tokens": dial tcp: got 401` + "\n", []string{`Post "https://keystone/v3/auth/tokens": dial tcp: got 401`}},
		"a login in a request": {failure + "got 401 from https://me:hunter2@keystone/v3\n", []string{"got 401 from https://[redacted]@keystone/v3"}},
	} {
		var got []string
		for _, line := range filter.Known(c.log) {
			if got = append(got, line.Message); line.Time != "2026-01-02T11:00:00Z" {
				t.Errorf("%s: the time is %s", name, line.Time)
			}
		}
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestOnlyWhatIsKnownToBeSafeIsKept(t *testing.T) {
	const id = "pvc-0b6c1a52-7c1e-4d5b-9a61-2f3f4a5b6c7d"
	for line, want := range map[string]string{
		"error processing service shop/checkout-2: got 401":            "error processing service shop/checkout-2: got 401",
		"volume " + id + ": dial tcp [fd00::5]:443, 10.0.0.1: got 401": "volume " + id + ": dial tcp [fd00::5]:443, 10.0.0.1: got 401",
		"got 401 for {Me correcthorse Default}":                        "got 401 for {[redacted] Default}",
		"got 401 with 0f1e2d3c4b5a69788796a5b4c3d2e1f0.":               "got 401 with [redacted]",
		"got 401: Kennwort=s3/cr:3t! pin=12345678":                     "got 401: [redacted]",
		"got 401 for пароль\xff":                                       "got 401 for [redacted]",
		"got 401, password=checkout-2":                                 "got 401, password=[redacted]",
		"no luck with hunter2, or with hunter3, sadly":                 "no luck with [redacted], or with [redacted], sadly",
		`Get "https://nova.example/v2.1/servers?x=hunter2": EOF`:       `Get "https://nova.example/v2.1/servers?x=[redacted]": EOF`,
	} {
		if got := filter.Known(failure + line + "\n"); len(got) != 1 || got[0].Message != want {
			t.Errorf("%q became %q, want %q", line, got, want)
		}
	}
}

func TestTheNewestErrorsAreKept(t *testing.T) {
	var log strings.Builder
	for i := range 1000 {
		fmt.Fprintf(&log, "%sservice %d got 401\n", failure, i)
	}
	if got := filter.Known(log.String()); len(got) != mostKept || got[mostKept-1].Message != "service 999 got 401" {
		t.Errorf("got %v", got)
	}
}
