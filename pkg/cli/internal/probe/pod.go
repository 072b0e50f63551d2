package probe

import (
	"cmp"
	_ "embed"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/httpapi"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/redact"
)

var (
	//go:embed listener.sh
	listenerScript string
	//go:embed client.sh
	clientScript string
)

const (
	podName   = "kubectl-openstack-probe"
	nameLabel = "app.kubernetes.io/name"
	runLabel  = "app.kubernetes.io/instance"
	container = "probe"
)

func (r *run) labels() map[string]string {
	return map[string]string{nameLabel: podName, runLabel: r.id, "sidecar.istio.io/inject": "false"}
}

// pod needs no scheduler and no working network to start, and meets the Pod Security level "restricted".
func (r *run) pod(name, node, script string, arguments ...string) *corev1.Pod {
	// Kubernetes expands $(NAME) and $$ in a command, and a checkout may have changed the line ends.
	script = strings.NewReplacer("$", "$$", "\r", "").Replace(script)
	amounts := func(cpu, memory string) corev1.ResourceList {
		return corev1.ResourceList{corev1.ResourceCPU: resource.MustParse(cpu), corev1.ResourceMemory: resource.MustParse(memory)}
	}
	return &corev1.Pod{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"},
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: r.labels(), Annotations: map[string]string{"linkerd.io/inject": "disabled"}},
		Spec: corev1.PodSpec{
			NodeName: node, Tolerations: []corev1.Toleration{{Operator: corev1.TolerationOpExists}},
			RestartPolicy: corev1.RestartPolicyNever, ActiveDeadlineSeconds: new(int64(podLife.Seconds())),
			// With any grace period, the garbage collector's deletion waits for the kubelet, which may be down.
			TerminationGracePeriodSeconds: new(int64(0)),
			AutomountServiceAccountToken:  new(false), EnableServiceLinks: new(false),
			SecurityContext: &corev1.PodSecurityContext{
				RunAsNonRoot: new(true), RunAsUser: new(int64(65534)), SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
			},
			Volumes: []corev1.Volume{{Name: "tmp", VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}}},
			Containers: []corev1.Container{{
				Name: container, Image: r.Image, ImagePullPolicy: corev1.PullIfNotPresent,
				Command: []string{"sh", "-c", script, container}, Args: arguments,
				VolumeMounts: []corev1.VolumeMount{{Name: "tmp", MountPath: "/tmp"}},
				Resources:    corev1.ResourceRequirements{Requests: amounts("10m", "16Mi"), Limits: amounts("1", "96Mi")},
				SecurityContext: &corev1.SecurityContext{
					AllowPrivilegeEscalation: new(false), ReadOnlyRootFilesystem: new(true), Capabilities: &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
				},
				TerminationMessagePolicy: corev1.TerminationMessageFallbackToLogsOnError,
			}},
		},
	}
}

func containerOf(pod *corev1.Pod) corev1.ContainerStatus {
	if i := slices.IndexFunc(pod.Status.ContainerStatuses, func(c corev1.ContainerStatus) bool { return c.Name == container }); i >= 0 {
		return pod.Status.ContainerStatuses[i]
	}
	return corev1.ContainerStatus{}
}

func addressesOf(pod *corev1.Pod) (addresses []string) {
	for _, entry := range pod.Status.PodIPs {
		addresses = append(addresses, entry.IP)
	}
	return addresses
}

func isListening(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodRunning && !isDeleted(pod) && containerOf(pod).State.Running != nil && len(pod.Status.PodIPs) > 0
}

func hasFinished(pod *corev1.Pod) bool {
	end := containerOf(pod).State.Terminated
	return end != nil && end.ExitCode == 0 && pod.Status.Phase != corev1.PodFailed
}

// alteration says how admission has changed a pod so that its packets would not be those of a plain pod on the node.
func alteration(wanted, stored *corev1.Pod) string {
	if spec := stored.Spec; len(spec.Containers)+len(spec.InitContainers) > 1 || spec.HostNetwork || spec.NodeName != wanted.Spec.NodeName {
		return "an admission webhook has moved the pod, or added a container that may answer in the target's place; give another --probe-namespace"
	}
	return ""
}

// failure says why a pod will never get any further, and is empty while it may.
func failure(pod *corev1.Pod) string {
	switch state := containerOf(pod).State; {
	case isDeleted(pod):
		return "the pod was deleted"
	case pod.Status.Phase == corev1.PodFailed && pod.Status.Reason != "":
		return "the pod failed: " + said(pod, pod.Status.Reason, pod.Status.Message)
	case state.Terminated != nil:
		return fmt.Sprintf("the pod ended with code %d: %s", state.Terminated.ExitCode, said(pod, state.Terminated.Reason, state.Terminated.Message))
	case pod.Status.Phase == corev1.PodFailed || pod.Status.Phase == corev1.PodSucceeded:
		return "the pod ended without a result"
	case state.Waiting != nil && strings.Contains(state.Waiting.Reason, "Image"):
		return fmt.Sprintf("the image %s cannot be pulled; give --image a mirror of busybox", pod.Spec.Containers[0].Image)
	}
	return ""
}

// delay says what a pod was doing when its time ran out.
func delay(pod *corev1.Pod) string {
	switch state := containerOf(pod).State; {
	case state.Running != nil:
		return "the pod did not finish in time"
	case state.Waiting != nil:
		return "the pod did not start in time, as when the CNI fails or the image is slow to pull: " + said(pod, state.Waiting.Reason, state.Waiting.Message)
	}
	return "the kubelet did not report on the pod in time"
}

func said(pod *corev1.Pod, reason, message string) string {
	return brief(pod.Name, strings.TrimSuffix(cmp.Or(reason, "no reason is given")+", "+message, ", "))
}

// brief leaves out the pod's name, so that nodes with the same problem have the same words for it.
// It masks secrets first, since one that is cut short may not be recognised.
func brief(pod, text string) string {
	const longest = 300
	runes := []rune(httpapi.OneLine(redact.Mask(strings.ReplaceAll(text, pod, podName))))
	if len(runes) > longest {
		return string(runes[:longest]) + "…"
	}
	return string(runes)
}
