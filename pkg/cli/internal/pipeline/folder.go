package pipeline

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/collect"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/shapes"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/textfile"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// savedMember is what is remembered of a file between listing it and judging it.
// Each file is read again when its turn comes, so that memory does not grow with the number of files.
type savedMember struct {
	path    string
	cluster snapshot.Cluster
	cloud   snapshot.Cloud
	takenAt time.Time
	// nodes is a digest of the Nodes' names and providerIDs. It is zero if there are no Nodes.
	nodes [sha256.Size]byte
}

// ReadSnapshot opens a saved snapshot.
func ReadSnapshot(path string) (*snapshot.Snapshot, error) {
	text, err := textfile.Read(path, textfile.MaxDocument)
	if err != nil {
		return nil, fmt.Errorf("cannot read the snapshot %s: %w; give a file written by: kubectl openstack snapshot --out FILE", path, err)
	}
	state, err := snapshot.Parse(text)
	if err != nil {
		return nil, fmt.Errorf("cannot read the snapshot %s: %w", path, err)
	}
	return state, nil
}

func savedMembers(ctx context.Context, fleet Fleet) ([]Member, error) {
	entries, err := os.ReadDir(fleet.Folder)
	if err != nil {
		return nil, fmt.Errorf("cannot list the snapshots: %w", err)
	}
	var members []*Member
	for _, entry := range entries {
		// A name that starts with a dot is hidden, as it is from a shell's *.json. macOS leaves such files in archives.
		if name := entry.Name(); strings.EqualFold(filepath.Ext(name), ".json") && !entry.IsDir() && name[0] != '.' {
			members = append(members, &Member{
				Name: name[:len(name)-len(".json")], Target: fleet.Base, saved: &savedMember{path: filepath.Join(fleet.Folder, name)},
			})
		}
	}
	if len(members) == 0 {
		return nil, fmt.Errorf("the directory %s has no *.json file; fill it with: kubectl openstack snapshot --all-contexts --out DIR", fleet.Folder)
	}
	inParallel(members, runtime.GOMAXPROCS(0), func(member *Member) { member.Err = cmp.Or(ctx.Err(), member.saved.identify()) })
	nameByContext(members)
	markDuplicates(members)
	listed := make([]Member, len(members))
	for i, member := range members {
		listed[i] = *member
	}
	return listed, ctx.Err()
}

func (m *savedMember) identify() error {
	state, err := ReadSnapshot(m.path)
	if err != nil {
		return err
	}
	m.cluster, m.cloud, m.takenAt = state.Cluster, state.Cloud, state.TakenAt
	var nodes []string
	for _, raw := range state.Items("kubernetes.nodes") {
		var node struct {
			Metadata struct {
				Name string `json:"name"`
			} `json:"metadata"`
			Spec struct {
				ProviderID string `json:"providerID"`
			} `json:"spec"`
		}
		// A Node that cannot be decoded is for the rules to report.
		_ = shapes.Decode(raw, &node)
		nodes = append(nodes, node.Metadata.Name+" "+node.Spec.ProviderID)
	}
	if slices.Sort(nodes); len(nodes) > 0 {
		m.nodes = sha256.Sum256([]byte(strings.Join(nodes, "\n")))
	}
	return nil
}

// nameByContext keeps the file's name only where the context does not tell the members apart.
func nameByContext(members []*Member) {
	uses := map[string]int{}
	for _, member := range members {
		uses[member.saved.cluster.Context]++
		if member.Name != member.saved.cluster.Context {
			uses[member.Name]++
		}
	}
	for _, member := range members {
		if context := member.saved.cluster.Context; context != "" && uses[context] == 1 {
			member.Name = context
		}
	}
}

// markDuplicates keeps the newest snapshot of each cluster. A restored copy has the same UID, but other Nodes and another context.
func markDuplicates(members []*Member) {
	type identity struct {
		uid, context string
		cloud        snapshot.Cloud
		nodes        [sha256.Size]byte
	}
	kept := map[identity]*Member{}
	newestFirst := func(a, b *Member) int { return b.saved.takenAt.Compare(a.saved.takenAt) }
	for _, member := range slices.SortedStableFunc(slices.Values(members), newestFirst) {
		m := member.saved
		if member.Err != nil || m.cluster.UID == "" {
			continue
		}
		byContext := identity{uid: m.cluster.UID, cloud: m.cloud, context: m.cluster.Context + "\n"}
		byNodes := identity{uid: m.cluster.UID, cloud: m.cloud, nodes: m.nodes}
		if first := cmp.Or(kept[byContext], kept[byNodes]); first != nil {
			member.Err = duplicateError{first.Name}
		} else {
			kept[byContext], kept[byNodes] = member, member
		}
	}
}

type duplicateError struct{ of string }

func (e duplicateError) Error() string { return "it is the same cluster as " + e.of }

func (e duplicateError) Unwrap() error { return collect.ErrDuplicate }

// savedProject is the files of one project. Their clusters are each other's peers.
type savedProject struct {
	files []*savedMember
	// peers reads the files, and only if one of them lacks a peer.
	peers func() []snapshot.Peer
}

func forEachSaved(members []Member, usable []int, open opener) {
	project := func(i int) string { return members[i].saved.cloud.ProjectID + " " + members[i].saved.cloud.Region }
	slices.SortStableFunc(usable, func(a, b int) int { return strings.Compare(project(a), project(b)) })
	// A member lets go of its project once it is judged, so that only the current projects' peers are in memory.
	projects := make([]*savedProject, len(members))
	for n, i := range usable {
		if n > 0 && project(usable[n-1]) == project(i) {
			projects[i] = projects[usable[n-1]]
		} else {
			projects[i] = newSavedProject()
		}
		projects[i].files = append(projects[i].files, members[i].saved)
	}
	inParallel(usable, runtime.GOMAXPROCS(0), func(i int) {
		open(i, nil, func() (*snapshot.Snapshot, error) { return projects[i].read(members[i].saved) })
		projects[i] = nil
	})
}

func newSavedProject() *savedProject {
	p := &savedProject{}
	p.peers = sync.OnceValue(func() []snapshot.Peer {
		peers := make([]snapshot.Peer, len(p.files))
		for i, file := range p.files {
			// A file that can no longer be read is a peer about which nothing is known.
			state, err := ReadSnapshot(file.path)
			if err != nil {
				state = snapshot.New(file.takenAt)
				state.Cluster = file.cluster
			}
			peers[i] = collect.PeerOf(state)
		}
		return peers
	})
	return p
}

// read adds the project's other clusters as peers. A peer that the file has already was read at a better moment, and stays.
func (p *savedProject) read(own *savedMember) (*snapshot.Snapshot, error) {
	state, err := ReadSnapshot(own.path)
	if err != nil {
		return nil, err
	}
	for i, other := range p.files {
		isKnown := func(peer snapshot.Peer) bool { return sameCluster(peer.Cluster, other.cluster) }
		hasOurNodes := other.nodes == own.nodes && own.nodes != [sha256.Size]byte{}
		if other != own && !hasOurNodes && !sameCluster(own.cluster, other.cluster) && !slices.ContainsFunc(state.Peers, isKnown) {
			state.Peers = append(state.Peers, p.peers()[i])
		}
	}
	return state, nil
}

func sameCluster(a, b snapshot.Cluster) bool {
	if a.UID != "" && b.UID != "" {
		return a.UID == b.UID
	}
	return a.Context == b.Context
}
