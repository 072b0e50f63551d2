package testcloud

import (
	"encoding/json"
	"net/http"
	"net/netip"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// runProbePod gives a pod of `probe` the status that its kubelet would, with the tenth address of each of its node's ranges.
func (f *fake) runProbePod(c kubeCall, pod Object) {
	node := c.store.of("nodes").get("/" + pod.Text("spec.nodeName"))
	if node == nil {
		return
	}
	var addresses []Object
	for _, text := range node.Texts("spec.podCIDRs") {
		address := netip.MustParsePrefix(text).Addr()
		for range 10 {
			address = address.Next()
		}
		addresses = append(addresses, Object{"ip": address.String()})
	}
	container := pod.Objects("spec.containers")[0]
	phase, state := "Running", Object{"running": Object{}}
	// A client's first argument is its own name, and its connections start at the third.
	if arguments := container.Texts("args"); arguments[0] == pod.Text("metadata.name") {
		var letters strings.Builder
		for _, connection := range arguments[2:] {
			letters.WriteString(f.ProbeLetter(pod.Text("spec.nodeName"), connection))
		}
		phase, state = "Succeeded", Object{"terminated": Object{"exitCode": 0, "message": arguments[0] + " " + letters.String() + " end\n"}}
	}
	pod["status"] = Object{"phase": phase, "podIPs": addresses, "containerStatuses": []Object{{"name": container["name"], "state": state}}}
	c.save(pod.Clone())
}

// removeProbePod leaves a running pod in place for its grace period, which never ends here.
func (c kubeCall) removeProbePod(body []byte) reply {
	var options metav1.DeleteOptions
	pod := c.current()
	if json.Unmarshal(body, &options) != nil || options.GracePeriodSeconds == nil || *options.GracePeriodSeconds == 0 || pod.Text("status.phase") != "Running" {
		return c.remove()
	}
	pod.Object("metadata").withDefaults(Object{"deletionTimestamp": now(zonedTime), "deletionGracePeriodSeconds": *options.GracePeriodSeconds})
	c.objects().put(objectKey(pod), pod)
	return reply{http.StatusOK, c.typed(pod)}
}
