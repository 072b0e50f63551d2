package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// Matrix says who reached whom in a probe. It has a row, and a column, for each group of nodes.
type Matrix struct {
	Rows []MatrixRow `json:"rows"`
}

// MatrixRow is what the pods of some nodes reached.
type MatrixRow struct {
	// Name is that of a node, or describes a group.
	Name  string   `json:"name"`
	Nodes []string `json:"nodes"`
	// Pods has an entry for the pods of each row, in the order of the rows.
	Pods     []Tries `json:"pods"`
	API      Tries   `json:"api"`
	DNS      Tries   `json:"dns"`
	Services Tries   `json:"services"`
}

// Tries counts connections by how they ended. Stalled ones lost only their large packets.
type Tries struct {
	Passed  int `json:"passed"`
	Stalled int `json:"stalled"`
	Failed  int `json:"failed"`
	Unknown int `json:"unknown"`
}

const (
	// mostRows keeps the matrix within a terminal's width.
	mostRows = 8
	// Of those, so many may go to single nodes with losses.
	mostSingledOut = 4
)

func newMatrix(state *snapshot.Snapshot) *Matrix {
	if len(state.Probes) == 0 {
		return nil
	}
	m, rowOf := &Matrix{Rows: groupNodes(state)}, map[string]int{}
	for i, row := range m.Rows {
		m.Rows[i].Pods = make([]Tries, len(m.Rows))
		for _, node := range row.Nodes {
			rowOf[node] = i
		}
	}
	for _, probe := range state.Probes {
		switch row := &m.Rows[rowOf[probe.From]]; probe.Kind {
		case snapshot.ProbeStart:
			for _, cell := range []*Tries{&row.Pods[rowOf[probe.From]], &row.API, &row.DNS} {
				cell.Unknown++
			}
		case snapshot.ProbePod:
			row.Pods[rowOf[probe.To]].add(probe.Status)
		case snapshot.ProbeAPI:
			row.API.add(probe.Status)
		case snapshot.ProbeDNS:
			row.DNS.add(probe.Status)
		case snapshot.ProbeService, snapshot.ProbeNodePort:
			row.Services.add(probe.Status)
		}
	}
	return m
}

func (t *Tries) add(status snapshot.ProbeStatus) {
	switch status {
	case snapshot.ProbePassed:
		t.Passed++
	case snapshot.ProbeStalled:
		t.Stalled++
	case snapshot.ProbeUnknown:
		t.Unknown++
	default:
		t.Failed++
	}
}

// groupNodes gives each node of a small cluster a row. In a large one, only those that mostly fail get one, and the others share their zone's.
func groupNodes(state *snapshot.Snapshot) (rows []MatrixRow) {
	// balance is a node's failures with other nodes, less its successes in the same direction and family.
	type side struct {
		node      string
		isSending bool
		family    int
	}
	balance, worst := map[side]int{}, map[string]int{}
	for _, probe := range state.Probes {
		worst[probe.From], worst[cmp.Or(probe.To, probe.From)] = 0, 0
		if probe.Kind == snapshot.ProbePod && probe.From != probe.To && probe.Status != snapshot.ProbeUnknown {
			step := map[bool]int{true: 1, false: -1}[probe.Failed()]
			balance[side{probe.From, true, probe.Family}] += step
			balance[side{probe.To, false, probe.Family}] += step
		}
	}
	for side, failures := range balance {
		worst[side.node] = max(worst[side.node], failures)
	}
	names := slices.Sorted(maps.Keys(worst))
	singles := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return len(names) > mostRows && worst[name] == 0 })
	if len(names) > mostRows && len(singles) > mostSingledOut {
		rows = append(rows, MatrixRow{Name: count(len(singles), "node") + " with losses", Nodes: singles})
	} else {
		for _, name := range singles {
			rows = append(rows, MatrixRow{Name: name, Nodes: []string{name}})
		}
	}
	if len(names) <= mostRows {
		return rows
	}
	zones := zonesOf(state)
	groups := groupBy(slices.DeleteFunc(names, func(name string) bool { return worst[name] > 0 }), func(name string) string { return zones[name] })
	if len(rows)+len(groups) > mostRows {
		groups, zones = [][]string{slices.Concat(groups...)}, nil
	}
	for _, nodes := range groups {
		rows = append(rows, MatrixRow{Name: strings.TrimSuffix(count(len(nodes), "node")+" in "+zones[nodes[0]], " in "), Nodes: nodes})
	}
	return rows
}

func zonesOf(state *snapshot.Snapshot) map[string]string {
	// Nodes that cannot be read share one row.
	nodes, _ := snapshot.List[struct {
		Metadata struct {
			Name   string            `json:"name"`
			Labels map[string]string `json:"labels"`
		} `json:"metadata"`
	}](state, "kubernetes.nodes")
	zones := map[string]string{}
	for _, node := range nodes {
		zones[node.Metadata.Name] = node.Metadata.Labels["topology.kubernetes.io/zone"]
	}
	return zones
}

// String is "ok", or says how the connections failed.
func (t Tries) String() string {
	all := t.Passed + t.Stalled + t.Failed + t.Unknown
	share := func(word string, n int) string {
		return strings.TrimSuffix(fmt.Sprintf("%s %d/%d", word, n, all), fmt.Sprintf(" %d/%d", all, all))
	}
	switch {
	case t.Failed > 0:
		return share("LOST", t.Failed)
	case t.Stalled > 0:
		return share("MTU", t.Stalled)
	case t.Unknown > 0:
		return share("?", t.Unknown)
	case t.Passed > 0:
		return "ok"
	}
	return "-"
}

// State is the class of a cell in HTML.
func (t Tries) State() string {
	switch {
	case t.Failed+t.Stalled > 0:
		return "error"
	case t.Unknown > 0:
		return "unproven"
	case t.Passed > 0:
		return "clean"
	}
	return "quiet"
}

// Cells are in the order of Matrix.Headings.
func (r MatrixRow) Cells() []Tries { return append(slices.Clone(r.Pods), r.API, r.DNS, r.Services) }

// Headings call the pods of each row by its number, since names are long.
func (m *Matrix) Headings() (headings []string) {
	for i := range m.Rows {
		headings = append(headings, strconv.Itoa(i+1))
	}
	return append(headings, "API", "DNS", "SERVICES")
}

// Label is the name of a row after its number.
func (m *Matrix) Label(row int) string { return fmt.Sprintf("%d: %s", row+1, m.Rows[row].Name) }

// Legend explains the cells.
func (m *Matrix) Legend() string {
	return "Each row is the pods that sent, and a numbered column the pods of that row. 1/2: one of two connections. MTU: only large packets were lost. ?: not checked. -: not tried."
}

func (p *page) matrix(title string, m *Matrix) {
	if m == nil {
		return
	}
	p.section(title)
	looks, headings := map[string]color{"error": red, "unproven": yellow, "clean": green, "quiet": dim}, m.Headings()
	var rows [][]Cell
	for i, row := range m.Rows {
		cells := []Cell{{heading: "  FROM", text: "  " + m.Label(i), elastic: true}}
		for j, tries := range row.Cells() {
			cells = append(cells, Cell{heading: headings[j], text: tries.String(), look: looks[tries.State()]})
		}
		rows = append(rows, cells)
	}
	_ = Grid(p, p.Style, rows, true)
	p.item(plain, "  ", dim, m.Legend())
}

func (m *markdown) matrix(matrix *Matrix) {
	if matrix == nil {
		return
	}
	headings := matrix.Headings()
	block := "**Who reached whom**\n\n| From | " + strings.Join(headings, " | ") + " |\n|---|" + strings.Repeat("---|", len(headings))
	for i, row := range matrix.Rows {
		block += "\n| " + strings.ReplaceAll(codeSpan(matrix.Label(i)), "|", `\|`) + " |"
		for _, tries := range row.Cells() {
			block += " " + tries.String() + " |"
		}
	}
	m.add("%s\n\n%s", block, matrix.Legend())
}

// offerProbe follows a tally that has no cause to offer for lost packets.
func (p *page) offerProbe(r *Report, flags []string) {
	if r.Probes == nil && r.Summary.isClean() {
		p.line(dim, "This check reads configuration and status. If connections fail all the same, send real packets:")
		p.command(2, strings.Join(append([]string{"kubectl openstack probe"}, withoutFiles(flags)...), " "))
	}
}

// withoutFiles leaves out the flags that read a file in place of the cluster.
func withoutFiles(flags []string) []string {
	flags = slices.DeleteFunc(slices.Clone(flags), func(word string) bool { return word == "--demo" || strings.HasPrefix(word, "--snapshot=") })
	if i := slices.Index(flags, "--snapshot"); i >= 0 {
		return slices.Delete(flags, i, i+2)
	}
	return flags
}
