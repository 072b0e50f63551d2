package report

import (
	"bytes"
	"reflect"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/trace"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

const ruleCommand = "openstack security group rule create --ingress --ethertype IPv4 --protocol tcp --dst-port 80:80 " +
	"--remote-ip 10.244.1.0/24 6b86b273-ff34-4ce1-9d6b-804eff5a3f57"

func blockedTrace(name string) *Trace {
	return NewTrace(snapshot.New(time.Unix(0, 0)), &trace.Answer{
		From: trace.Place{End: "10.244.1.5", Node: name}, To: trace.Place{End: "internet"}, Verdict: trace.Blocked,
		Hops: []trace.Hop{{
			Step: "load balancer", Verdict: trace.Blocked, Object: &snapshot.Ref{Kind: "Port", Name: name},
			Detail: "no rule admits TCP 80 from 10.244.1.5, only from 10.0.1.0/24 and from group " + name,
			Fix:    "Admit TCP 80 from 10.244.1.0/24 in group " + name + ".", Commands: []string{ruleCommand},
		}},
	})
}

func TestTraceFitsEightyColumnsAndItsCommandsStillPaste(t *testing.T) {
	var out strings.Builder
	if err := blockedTrace("alpha-2").Table(&out, Style{Width: 80}); err != nil {
		t.Fatal(err)
	}
	for line := range strings.SplitSeq(out.String(), "\n") {
		if len(line) > 80 {
			t.Errorf("too long: %s", line)
		}
	}
	if joined := strings.Join(strings.Fields(strings.ReplaceAll(out.String(), "\\\n", "")), " "); !strings.Contains(joined, ruleCommand) {
		t.Errorf("the command is broken:\n%s", &out)
	}
}

func TestTraceKeepsHostileNamesAsText(t *testing.T) {
	document := blockedTrace("<b>\"a\":\nDelivered.\x1b[2J\u009b\u202e")
	var table strings.Builder
	if err := document.Table(&table, Style{}); err != nil {
		t.Fatal(err)
	}
	if strings.ContainsAny(table.String(), "\x1b\u009b\u202e") || strings.Count(table.String(), `"a":\nDelivered.`) != 4 {
		t.Errorf("a name is not kept on its line:\n%s", &table)
	}
	for _, format := range []string{"json", "yaml"} {
		var out bytes.Buffer
		var back Trace
		if err := Document(&out, format, document); err != nil {
			t.Fatal(err)
		}
		if err := yaml.Unmarshal(out.Bytes(), &back); err != nil || !reflect.DeepEqual(back.Answer, document.Answer) {
			t.Errorf("%s does not read back (%v):\n%s", format, err, &out)
		}
	}
}
