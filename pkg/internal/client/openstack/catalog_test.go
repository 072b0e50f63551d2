package openstack

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

func TestServicesAreLocated(t *testing.T) {
	const base = "network A public http://n; compute A public http://c/v2.1/p"
	const two = base + "; network B public http://nb; compute B public http://cb; load-balancer A public http://l"
	for name, tt := range map[string]struct {
		catalog string
		config  Config
		want    string
	}{
		"only region":             {base, Config{}, "A map[compute:http://c/v2.1/p network:http://n/v2.0]"},
		"Octavia in one region":   {two, Config{Region: "B"}, "B map[compute:http://cb/v2.1 network:http://nb/v2.0]"},
		"several regions":         {two, Config{}, "choose one with --os-region-name: A, B"},
		"wrong region":            {two, Config{Region: "a"}, `no region "a"; choose one of its regions with --os-region-name: A, B`},
		"no Neutron":              {"compute A public http://c", Config{}, "no network service"},
		"Octavia out of reach":    {base + "; load-balancer A internal http://l", Config{}, "load-balancer service has no public endpoint, only internal"},
		"interface":               {base + "; network A internal http://i/; compute A internal http://j", Config{Interface: "internal"}, "network:http://i/v2.0"},
		"override":                {base, Config{Overrides: map[Service]string{Network: "https://x/net/v2.0/"}}, "network:https://x/net/v2.0]"},
		"override of the missing": {base, Config{Overrides: map[Service]string{LoadBalancer: "https://x"}}, "load-balancer:https://x/v2 "},
		"override with no scheme": {base, Config{Overrides: map[Service]string{Network: "x:9696"}}, "not an http:// or https:// address"},
		"template":                {base, Config{Overrides: map[Service]string{Volume: "http://v/v3/%(project_id)s"}}, "block-storage:http://v/v3/p "},
		"newest Cinder":           {base + "; volumev2 A public http://v/v2/p; block-storage A public http://v/volume/v3", Config{}, "block-storage:http://v/volume/v3/p "},
	} {
		issued := &token{Project: Project{ID: "p"}}
		for line := range strings.SplitSeq(tt.catalog, ";") {
			words := strings.Fields(line)
			var entry catalogEntry
			text := fmt.Sprintf(`{"type": %q, "endpoints": [{"region": %q, "interface": %q, "url": %q}]}`, words[0], words[1], words[2], words[3])
			if err := json.Unmarshal([]byte(text), &entry); err != nil {
				t.Fatal(err)
			}
			issued.Catalog = append(issued.Catalog, entry)
		}
		if got := fmt.Sprintln(locateServices(issued, tt.config)); !strings.Contains(got, tt.want) {
			t.Errorf("%s: got %s, want %s", name, got, tt.want)
		}
	}
}
