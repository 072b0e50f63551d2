package diff

import (
	"encoding/json"
	"testing"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
)

func TestAFindingIsKnownOnlyIfItHasNotGrown(t *testing.T) {
	const pods, gap = "connectivity/pod-traffic", `{"gaps": [{"protocol": 17, "min": 100, "max": 200, "peers": ["10.0.0.0/23"]}], "security_groups": ["a"]}`
	for name, tt := range map[string]struct {
		rule      string
		then, now [2]string
		known     bool
	}{
		"the same":           {"acme/x", [2]string{"a", `{"n": 1}`}, [2]string{"a", `{"n":1.0}`}, true},
		"another message":    {"acme/x", [2]string{"1 fails", `{}`}, [2]string{"2 fail", `{}`}, false},
		"a lower number":     {"acme/x", [2]string{"a", `{"used": 2}`}, [2]string{"a", `{"used": 1}`}, false},
		"a shorter list":     {"acme/x", [2]string{"a", `{"serving": [1, 2]}`}, [2]string{"a", `{"serving": [1]}`}, false},
		"evidence in a list": {"acme/x", [2]string{"a", `[1]`}, [2]string{"a", `[1, 2]`}, false},
		"older":              {"acme/x", [2]string{"down for 2 hours", `{"age_days": 0}`}, [2]string{"down for 1d3h", `{"age_days": 1}`}, true},
		"an Event expired":   {"acme/x", [2]string{`down since 2027-01-01T10:00:00Z. The last Event says: "a"`, `{"since": "2027-01-01T10:00:00Z", "quotes": [1]}`}, [2]string{"down", `{"since": null}`}, true},
		"another protocol":   {pods, [2]string{"a", gap}, [2]string{"a", `{"gaps": [{"protocol": 6, "min": 100, "max": 200, "peers": ["10.0.0.0/23"]}]}`}, false},
		"more ports":         {pods, [2]string{"a", gap}, [2]string{"a", `{"gaps": [{"protocol": 17, "min": 99, "max": 200, "peers": ["10.0.0.0/23"]}]}`}, false},
		"more peers":         {pods, [2]string{"a", gap}, [2]string{"a", `{"gaps": [{"protocol": 17, "min": 100, "max": 200, "peers": ["10.0.0.0/22"]}]}`}, false},
		"partly repaired":    {pods, [2]string{"a", gap}, [2]string{"b", `{"gaps": [{"protocol": 17, "min": 150, "max": 160, "peers": ["10.0.1.0/24"]}]}`}, true},
		"less of a quota":    {"quota/headroom", [2]string{"95", `{"used": 95, "limit": 100}`}, [2]string{"92", `{"used": 92, "limit": 100}`}, true},
		"a lower quota":      {"quota/headroom", [2]string{"a", `{"used": 95, "limit": 100}`}, [2]string{"a", `{"used": 92, "limit": 92}`}, false},
	} {
		finding := func(says [2]string) policy.Finding {
			return policy.Finding{Rule: tt.rule, Severity: policy.Error, Fingerprint: "1", Message: says[0], Evidence: json.RawMessage(says[1])}
		}
		if got := EarlierOf([]policy.Finding{finding(tt.then)}).Covers(finding(tt.now)); got != tt.known {
			t.Errorf("%s: known is %v", name, got)
		}
	}
}
