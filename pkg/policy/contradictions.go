package policy

import (
	"cmp"
	"encoding/json"
	"fmt"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// keyedLink is an entry of a finding's `contradicts`. It names one finding.
type keyedLink struct {
	Rule    string          `json:"rule"`
	Subject snapshot.Ref    `json:"subject"`
	Key     json.RawMessage `json:"key"`
}

// withholdContradicted holds the actions of each finding that another speaks against. A waiver releases none, since waivers only take actions away.
func withholdContradicted(findings []linkedFinding) {
	type identity struct{ rule, subject, key string }
	reasons := map[identity]string{}
	for _, finding := range findings {
		for _, other := range finding.contradicts {
			reasons[identity{other.Rule, other.Subject.Key(), string(other.Key)}] = fmt.Sprintf("%s speaks against it: %s", finding.Rule, finding.Message)
		}
	}
	for i := range findings {
		if finding := &findings[i]; len(reasons) > 0 && len(finding.Actions) > 0 {
			finding.Withheld = cmp.Or(finding.Withheld, reasons[identity{finding.Rule, finding.Subject.Key(), finding.key}])
		}
	}
}
