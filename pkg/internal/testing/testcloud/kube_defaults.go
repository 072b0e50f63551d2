package testcloud

import (
	"fmt"
	"strings"
)

// setDefaults adds to a new object what the API server adds.
func (c kubeCall) setDefaults(o Object) {
	switch c.key() {
	case "services":
		c.defaultService(o)
	case "nodes":
		info := Object{}
		for key := range strings.FieldsSeq("architecture bootID containerRuntimeVersion kernelVersion kubeProxyVersion kubeletVersion machineID operatingSystem osImage systemUUID") {
			info[key] = ""
		}
		fill(o, Object{"spec": Object{}, "status": Object{"daemonEndpoints": Object{"kubeletEndpoint": Object{"Port": 0}}, "nodeInfo": info}})
	case "events":
		fill(o, Object{"reportingComponent": "", "reportingInstance": "", "source": Object{}}.withNulls("eventTime firstTimestamp lastTimestamp"))
	case "persistentvolumes":
		fill(o, Object{
			"spec":   Object{"persistentVolumeReclaimPolicy": "Retain", "volumeMode": "Filesystem"},
			"status": Object{"phase": "Pending", "lastPhaseTransitionTime": now(zonedTime)},
		})
	case "persistentvolumeclaims":
		fill(o, Object{"spec": Object{"volumeMode": "Filesystem"}, "status": Object{"phase": "Pending"}})
	case "storageclasses.storage.k8s.io":
		fill(o, Object{"reclaimPolicy": "Delete", "volumeBindingMode": "Immediate"})
	case "csinodes.storage.k8s.io":
		for _, driver := range o.Objects("spec.drivers") {
			driver.withNulls("topologyKeys")
		}
	case "volumeattachments.storage.k8s.io":
		fill(o, Object{"status": Object{"attached": false}})
	case "ingresses.networking.k8s.io":
		fill(o, Object{"metadata": Object{"generation": 1}, "status": Object{"loadBalancer": Object{}}})
	case "daemonsets.apps":
		defaultWorkload(o, Object{
			"metadata": Object{"annotations": Object{"deprecated.daemonset.template.generation": "1"}},
			"spec":     Object{"updateStrategy": Object{"type": "RollingUpdate", "rollingUpdate": Object{"maxSurge": 0, "maxUnavailable": 1}}},
			"status":   Object{"currentNumberScheduled": 0, "desiredNumberScheduled": 0, "numberMisscheduled": 0, "numberReady": 0},
		})
	case "deployments.apps":
		defaultWorkload(o, Object{"status": Object{}, "spec": Object{
			"replicas": 1, "progressDeadlineSeconds": 600,
			"strategy": Object{"type": "RollingUpdate", "rollingUpdate": Object{"maxSurge": "25%", "maxUnavailable": "25%"}},
		}})
	}
}

// fill is withDefaults at every depth.
func fill(o, defaults Object) {
	for key, value := range defaults {
		if inner := asObject(o[key]); inner != nil {
			fill(inner, asObject(value))
		} else if !o.has(key) {
			o[key] = value
		}
	}
}

func defaultWorkload(o, ofItsKind Object) {
	fill(o, ofItsKind)
	fill(o, Object{"metadata": Object{"generation": 1}, "spec": Object{"revisionHistoryLimit": 10, "template": Object{"spec": Object{
		"dnsPolicy": "ClusterFirst", "restartPolicy": "Always", "schedulerName": "default-scheduler",
		"securityContext": Object{}, "terminationGracePeriodSeconds": 30,
	}}}})
	for _, container := range o.Objects("spec.template.spec.containers") {
		fill(container, Object{
			"imagePullPolicy": "IfNotPresent", "resources": Object{},
			"terminationMessagePath": "/dev/termination-log", "terminationMessagePolicy": "File",
		})
	}
}

func (c kubeCall) defaultService(o Object) {
	o.withDefaults(Object{"spec": Object{}, "status": Object{"loadBalancer": Object{}}})
	n := len(c.objects().order) + 1
	address := fmt.Sprintf("10.96.%d.%d", n/250, n%250+1)
	spec := o.Object("spec").withDefaults(Object{
		"type": "ClusterIP", "clusterIP": address, "clusterIPs": []string{address}, "ipFamilies": []string{"IPv4"},
		"ipFamilyPolicy": "SingleStack", "sessionAffinity": "None", "internalTrafficPolicy": "Cluster",
	})
	balanced := spec["type"] == "LoadBalancer"
	if balanced {
		spec.withDefaults(Object{"allocateLoadBalancerNodePorts": true})
	}
	if balanced || spec["type"] == "NodePort" {
		spec.withDefaults(Object{"externalTrafficPolicy": "Cluster"})
	}
	if balanced && spec["externalTrafficPolicy"] == "Local" {
		spec.withDefaults(Object{"healthCheckNodePort": 32000 + n})
	}
	for i, port := range spec.Objects("ports") {
		port.withDefaults(Object{"protocol": "TCP", "targetPort": port["port"]})
		if spec["allocateLoadBalancerNodePorts"] == true || spec["type"] == "NodePort" {
			port.withDefaults(Object{"nodePort": 31000 + 10*n + i})
		}
	}
}
