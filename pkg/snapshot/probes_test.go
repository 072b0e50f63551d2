package snapshot

import (
	"encoding/json"
	"strings"
	"testing"
	"time"
)

func probed() *Snapshot {
	s := New(time.Now())
	s.Set("openstack.routers", []json.RawMessage{json.RawMessage(`{"id":"r"}`)})
	s.SetProbes([]Probe{{Kind: ProbePod, From: "a", Source: "10.244.1.2", To: "b", Address: "10.244.2.2", Port: 80, Family: 4, Status: ProbeLost}})
	return s
}

func TestEveryChangeDropsTheProbesOfThatCopyAlone(t *testing.T) {
	router := Ref{Kind: "Router", ID: "r"}
	for name, change := range map[string]func(*Snapshot){
		"put":     func(s *Snapshot) { _ = s.Put(router, json.RawMessage(`{"id":"r","routes":[]}`)) },
		"add":     func(s *Snapshot) { _ = s.Put(Ref{Kind: "Router", ID: "new"}, json.RawMessage(`{"id":"new"}`)) },
		"remove":  func(s *Snapshot) { s.Remove(router) },
		"set":     func(s *Snapshot) { s.Set("openstack.routers", nil) },
		"missing": func(s *Snapshot) { s.SetMissing("openstack.routers", Failed, "") },
	} {
		original := probed()
		changed := original.Clone()
		change(changed)
		if changed.Probes != nil || changed.Source(ProbesSource).State != NotCollected || original.Source(ProbesSource).State != Complete {
			t.Errorf("%s: the copy has %v, and the original %v", name, changed.Sources, original.Sources)
		}
	}
}

func TestDamagedProbesAreRefused(t *testing.T) {
	text, err := json.Marshal(probed())
	if _, parseErr := Parse(text); err != nil || parseErr != nil {
		t.Fatal(err, parseErr)
	}
	for _, damage := range [][2]string{
		{`"lost"`, `"fine"`}, {`"10.244.2.2"`, `"nowhere"`}, {`"to":"b",`, ``}, {`"kind":"pod"`, `"kind":"other"`}, {`"probes":[`, `"gone":[`},
	} {
		if _, err := Parse([]byte(strings.Replace(string(text), damage[0], damage[1], 1))); err == nil || !strings.Contains(err.Error(), "probes") {
			t.Errorf("%s as %s gives %v", damage[0], damage[1], err)
		}
	}
}
