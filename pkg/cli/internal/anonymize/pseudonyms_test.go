package anonymize

import (
	"encoding/json"
	"math/rand/v2"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

func TestRangesKeepExactlyTheirAddresses(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	p := newPseudonyms("test")
	isKept := func(address netip.Addr) bool {
		return slices.ContainsFunc(notPublic, func(kept netip.Prefix) bool { return kept.Contains(address) })
	}
	for range 2000 {
		octets := [4]byte{byte(random.IntN(256)), byte(random.IntN(256)), byte(random.IntN(256)), byte(random.IntN(256))}
		prefix, _ := netip.AddrFrom4(octets).Prefix(random.IntN(33))
		octets[random.IntN(4)] ^= 1 << random.IntN(8)
		address := netip.AddrFrom4(octets)

		text, _ := p.addressText(prefix.String())
		pseudonym := p.address(address)
		if netip.MustParsePrefix(text).Contains(pseudonym) != prefix.Contains(address) {
			t.Fatalf("%s and %s became %s and %s", prefix, address, text, pseudonym)
		}
		if isKept(address) != (pseudonym == address) || isKept(address) != isKept(pseudonym) {
			t.Fatalf("%s became %s", address, pseudonym)
		}
	}
}

func TestNothingThatIdentifiesIsLeft(t *testing.T) {
	state := snapshot.New(time.Now())
	state.Set("openstack.ports", []json.RawMessage{[]byte(`{
		"id": "7B0E2C1A-0000-4000-8000-00000000BEEF", "name": "Müller-支付-ip-198-51-100-7", "description": "ask Jana about ticket 4711",
		"mac_address": "3c:fd:fe:12:34:56", "device_owner": "compute:frankfurt", "vendor_field": "globex",
		"fixed_ips": [{"ip_address": "fd00::3efd:feff:fe12:3456"}, {"ip_address": "2001:db8:5::9"}], "tags": ["initech=198.51.100.9"]}`)})
	state.Set("kubernetes.services", []json.RawMessage{[]byte(`{"metadata": {"name": "internal", "namespace": "hooli",
		"annotations": {"umbrella.example/owner": "wayne"}, "labels": {"cyberdyne.example/team": "stark"}},
		"status": {"conditions": [{"message": "cannot reach tyrell.example"}]}}`)})
	state.Set("openstack.floatingips", []json.RawMessage{[]byte(`{"tags": ["::ffff:198.51.100.80", "64:ff9b::c633:6451", "198_51_100_78", "ip198.51.100.77"],
		"description": "Floating IP for Kubernetes external service a/b from cluster c, call +49 30 40312 77215"}`)})
	state.Set("kubernetes.oscorps", []json.RawMessage{[]byte(`{"metadata": {"name": "x"}}`)})
	state.SetMissing("openstack.volumes", snapshot.Failed, "https://wonka.example timed out")

	var copies []string
	for range 2 {
		anonymous, _, err := Snapshot(state)
		if err != nil {
			t.Fatal(err)
		}
		text, _ := json.Marshal(anonymous)
		copies = append(copies, strings.ToLower(string(text)))
	}
	for secret := range strings.FieldsSeq(`7b0e2c1a müller 支付 198-51-100 jana 4711 3c:fd:fe 12:34:56 fe12:3456 frankfurt vendor_field globex
		2001:db8 initech 198.51.100 internal hooli umbrella wayne cyberdyne stark tyrell oscorps wonka 51.100 51_100 c633:6451 40312 77215`) {
		if strings.Contains(copies[0], secret) && strings.Contains(copies[1], secret) {
			t.Errorf("%q is still in %s", secret, copies[0])
		}
	}
	if copies[0] == copies[1] {
		t.Error("two runs gave the same pseudonyms, so a guess at a name could be tested")
	}
}
