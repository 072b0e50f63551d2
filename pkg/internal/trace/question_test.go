package trace

import (
	"strings"
	"testing"
)

func TestEndsHaveOneSpelling(t *testing.T) {
	for typed, want := range map[string]string{
		"10.0.1.11": "10.0.1.11", "::ffff:10.0.1.11": "10.0.1.11", "[FD00:1:0::11]": "fd00:1::11", "Internet": "internet",
		"no/a": "node/a", "Nodes/a.b": "node/a.b", "po/ns/a": "pod/ns/a", "svc/ns/a": "service/ns/a",
	} {
		if question, err := Parse("node/x", typed, "", ""); err != nil || question.To.String() != want {
			t.Errorf("%q gives %+v, %v; want %s", typed, question, err, want)
		}
	}
}

func TestProtocolsHaveOneSpelling(t *testing.T) {
	for typed, want := range map[string]string{"TCP": "tcp", "17": "udp", "ICMPv6": "icmp", "047": "47", "0": "0"} {
		if question, err := Parse("node/x", "node/y", typed, ""); err != nil || question.Protocol != want {
			t.Errorf("%q gives %+v, %v; want %s", typed, question, err, want)
		}
	}
}

func TestBadQuestionsNameTheNextStep(t *testing.T) {
	for _, c := range []struct{ from, to, protocol, port, want string }{
		{"", "node/a", "", "", Forms},
		{"node/", "node/a", "", "", Forms},
		{"node/a/b", "node/a", "", "", Forms},
		{"10.0.0.0/24", "node/a", "", "", Forms},
		{"127.0.0.1", "node/a", "", "", "not an address that is routed"},
		{"node/a", "10.0.1.11:80", "", "", "give 10.0.1.11 and --port 80"},
		{"service/ns/a", "node/a", "", "", "swap FROM and TO"},
		{"internet", "internet", "", "", "one must be in the project"},
		{"node/a", "node/b", "", "0", "from 1 to 65535"},
		{"node/a", "node/b", "", "http", "from 1 to 65535"},
		{"node/a", "node/b", "icmp", "80", "leave out --port"},
		{"node/a", "node/b", "256", "", "a number up to 255"},
	} {
		if _, err := Parse(c.from, c.to, c.protocol, c.port); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v gives %v", c, err)
		}
	}
}

func TestCandidatesStartWithTheLikeliest(t *testing.T) {
	refused := refusal{Problem: "no", Name: "node/worker-", Candidates: append(strings.Fields(strings.Repeat("node/control ", 11)), "node/worker-1")}
	if text := refused.Error(); !strings.Contains(text, "are:\n  node/worker-1\n") || !strings.HasSuffix(text, "and 2 more") {
		t.Error(text)
	}
}
