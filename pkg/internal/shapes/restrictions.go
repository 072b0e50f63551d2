package shapes

// RestrictionsSource holds at most one object, which comes from the ConfigMap that RestrictionsName names.
const (
	RestrictionsSource = "kubernetes.restrictions"
	RestrictionsName   = "kube-system/kubectl-openstack"
)

// Restrictions is the part of a cluster's own config file that takes actions away.
type Restrictions struct {
	Metadata struct {
		Namespace string `json:"namespace"`
		Name      string `json:"name"`
	} `json:"metadata"`
	Waivers []Waiver `json:"waivers"`
	Fixes   []Fix    `json:"fixes"`
}

// Waiver is as in the config file.
type Waiver struct {
	Rule     string `json:"rule"`
	Subject  string `json:"subject"`
	Selector string `json:"selector"`
	Context  string `json:"context"`
	Reason   string `json:"reason"`
	Expires  string `json:"expires"`
}

// Fix is the setting `fix` of the rules that a pattern matches. True only makes an exception to a wider false.
type Fix struct {
	Rule string `json:"rule"`
	Fix  bool   `json:"fix"`
}
