package pipeline

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/collect"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/sameness"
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
	seenAs  sameness.Cluster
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
	var members []Member
	for _, entry := range entries {
		// A name that starts with a dot is hidden, as it is from a shell's *.json. macOS leaves such files in archives.
		if name := entry.Name(); strings.EqualFold(filepath.Ext(name), ".json") && !entry.IsDir() && name[0] != '.' {
			members = append(members, Member{
				Name: name[:len(name)-len(".json")], Target: fleet.Base, saved: &savedMember{path: filepath.Join(fleet.Folder, name)},
			})
		}
	}
	if len(members) == 0 {
		return nil, fmt.Errorf("the directory %s has no *.json file; fill it with: kubectl openstack snapshot --all-contexts --out DIR", fleet.Folder)
	}
	readers := onEachCore()
	for i := range members {
		readers.Go(func() error {
			if ctx.Err() == nil {
				members[i].Err = members[i].saved.identify()
			}
			return ctx.Err()
		})
	}
	if err := readers.Wait(); err != nil {
		return nil, err
	}
	nameByContext(members)
	markDuplicates(members)
	return members, nil
}

var errNotRegular = errors.New("it is not a regular file; take it out of the directory")

// read refuses a named pipe or a device, which could keep the whole fleet waiting, and could not be read twice.
func (m *savedMember) read() (*snapshot.Snapshot, error) {
	if info, err := os.Stat(m.path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("cannot read the snapshot %s: %w", m.path, errNotRegular)
	}
	return ReadSnapshot(m.path)
}

func (m *savedMember) identify() error {
	state, err := m.read()
	if err == nil {
		m.cluster, m.cloud, m.takenAt = state.Cluster, snapshot.Cloud{ProjectID: state.Cloud.ProjectID, Region: state.Cloud.Region}, state.TakenAt
		m.seenAs = seenAs(snapshot.Peer{Cluster: state.Cluster, Kubernetes: state.Kubernetes})
	}
	return err
}

func seenAs(saved snapshot.Peer) sameness.Cluster {
	return sameness.Cluster{UID: saved.Cluster.UID, Address: saved.Cluster.Context, Objects: sameness.Digest(saved)}
}

// nameByContext keeps the file's name only where the context does not tell the members apart.
func nameByContext(members []Member) {
	uses := map[string]int{}
	for _, member := range members {
		uses[member.saved.cluster.Context]++
		if member.Name != member.saved.cluster.Context {
			uses[member.Name]++
		}
	}
	for i, member := range members {
		if context := member.saved.cluster.Context; context != "" && uses[context] == 1 {
			members[i].Name = context
		}
	}
}

// markDuplicates keeps the newest snapshot of each cluster.
func markDuplicates(members []Member) {
	slices.SortStableFunc(members, func(a, b Member) int { return b.saved.takenAt.Compare(a.saved.takenAt) })
	for i, member := range members {
		isSame := func(newer Member) bool {
			return newer.Err == nil && newer.saved.cloud == member.saved.cloud && newer.saved.seenAs.Same(member.saved.seenAs)
		}
		if first := slices.IndexFunc(members[:i], isSame); first >= 0 {
			members[i].Err = sameness.Duplicate(members[first].Name)
		}
	}
}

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
	readers := onEachCore()
	for _, i := range usable {
		readers.Go(func() error {
			state, err := projects[i].read(members[i].saved)
			projects[i] = nil
			open(i, nil, state, err)
			return nil
		})
	}
	_ = readers.Wait()
}

func newSavedProject() *savedProject {
	p := &savedProject{}
	p.peers = sync.OnceValue(func() []snapshot.Peer {
		peers := make([]snapshot.Peer, len(p.files))
		for i, file := range p.files {
			// A file that can no longer be read is a peer about which nothing is known.
			state, err := file.read()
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
	state, err := own.read()
	if err != nil {
		return nil, err
	}
	known := []sameness.Cluster{own.seenAs}
	for _, peer := range state.Peers {
		known = append(known, seenAs(peer))
	}
	for i, other := range p.files {
		if other != own && !slices.ContainsFunc(known, other.seenAs.Same) {
			state.Peers = append(state.Peers, p.peers()[i])
		}
	}
	return state, nil
}
