package shapes

// LogsSource is read after all others, and only where the policies see a symptom. It explains findings, and never makes or ends one.
const LogsSource = "kubernetes.controller_logs"

// ControllerLog is what one pod of a controller says about its failures.
type ControllerLog struct {
	Metadata struct {
		Namespace string `json:"namespace"`
		Name      string `json:"name"`
	} `json:"metadata"`
	// Workload names the pod's DaemonSet, Deployment or StatefulSet. The pod of Cluster API's provider has Management instead.
	Workload   string `json:"workload,omitempty"`
	Management bool   `json:"management,omitempty"`
	Node       string `json:"node,omitempty"`
	// Unscheduled is the scheduler's message about a pod that has no Node.
	Unscheduled *Waiting       `json:"unscheduled,omitempty"`
	Containers  []ContainerLog `json:"containers"`
}

// ContainerLog holds a container's state, and those of its error lines that the catalogue of failures knows.
type ContainerLog struct {
	Name    string   `json:"name"`
	Ready   bool     `json:"ready"`
	Waiting *Waiting `json:"waiting,omitempty"`
	// Terminated is the container's last end.
	Terminated *Termination `json:"terminated,omitempty"`
	// Lines has the oldest first.
	Lines []LogLine `json:"lines"`
	// Detail says why the log was not read.
	Detail string `json:"detail,omitempty"`
}

// Waiting says why a pod or container does not run.
type Waiting struct {
	Reason  string `json:"reason"`
	Message string `json:"message,omitempty"`
}

// Termination is as in a pod's status.
type Termination struct {
	Reason     string `json:"reason"`
	ExitCode   int32  `json:"exitCode"`
	FinishedAt string `json:"finishedAt"`
}

// LogLine is one entry of a log, without its header and without secrets.
type LogLine struct {
	Time    string `json:"time"`
	Message string `json:"message"`
}
