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
		"only region":                 {base, Config{}, "A map[compute:http://c/v2.1/p network:http://n/v2.0]"},
		"Octavia in one region":       {two, Config{Region: "B"}, "B map[compute:http://cb/v2.1 network:http://nb/v2.0]"},
		"several regions":             {two, Config{}, "choose one with --os-region-name: A, B"},
		"wrong region":                {two, Config{Region: "a"}, `no region "a"; choose one of its regions with --os-region-name: A, B`},
		"region of object storage":    {base + "; object-store S public http://s", Config{Region: "S"}, `region "S" has no compute or network service; choose the region of the cluster's servers with --os-region-name: A`},
		"no Neutron":                  {"compute A public http://c", Config{}, "no network service"},
		"Octavia out of reach":        {base + "; load-balancer A internal http://l", Config{}, "load-balancer service has no public endpoint, only internal"},
		"interface":                   {base + "; network A internal http://i/; compute A internal http://j", Config{Interfaces: []string{"internal"}}, "network:http://i/v2.0"},
		"interfaces in order":         {base + "; network A internal http://i", Config{Interfaces: []string{"internal", "public"}}, "compute:http://c/v2.1/p network:http://i/v2.0"},
		"interface of one service":    {base + "; load-balancer A internal http://l", Config{Endpoints: map[Service]Endpoint{LoadBalancer: {Interfaces: []string{"internal"}}}}, "load-balancer:http://l/v2 "},
		"region of one service":       {two + "; volumev3 A public http://va/v3/p; volumev3 B public http://vb/v3/p", Config{Region: "A", Endpoints: map[Service]Endpoint{Volume: {Region: "B"}}}, "A map[block-storage:http://vb/v3/p compute:http://c/"},
		"wrong region of one service": {two, Config{Region: "A", Endpoints: map[Service]Endpoint{LoadBalancer: {Region: "B"}}}, "correct load_balancer_region_name"},
		"more services":               {base + "; sharev2 A public http://s/v2; other A public http://o", Config{MoreServices: []Service{"sharev2", "other"}}, "other:http://o shared-file-system:http://s/v2/p]"},
		"override":                    {base, Config{Endpoints: map[Service]Endpoint{Network: {URL: "https://x/net/v2.0/"}}}, "network:https://x/net/v2.0]"},
		"override of the missing":     {base, Config{Endpoints: map[Service]Endpoint{LoadBalancer: {URL: "https://x"}}}, "load-balancer:https://x/v2 "},
		"override with no scheme":     {base, Config{Endpoints: map[Service]Endpoint{Network: {URL: "x:9696"}}}, "not an http:// or https:// address"},
		"template":                    {base, Config{Endpoints: map[Service]Endpoint{Volume: {URL: "http://v/v3/%(project_id)s"}}}, "block-storage:http://v/v3/p "},
		"newest Cinder":               {base + "; volumev2 A public http://v/v2/p; block-storage A public http://v/volume/v3", Config{}, "block-storage:http://v/volume/v3/p "},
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
