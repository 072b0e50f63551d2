package watch

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/cli/internal/pipeline"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/collect"
)

// Shard is one of Count parts of a fleet. The zero value is the whole fleet.
type Shard struct{ Index, Count int }

// ParseShard reads I/N. A StatefulSet counts from 0, and a person may count from 1, so N/N is the same part as 0/N.
func ParseShard(text string) (Shard, error) {
	first, second, _ := strings.Cut(text, "/")
	index, indexErr := strconv.Atoi(first)
	count, countErr := strconv.Atoi(second)
	if indexErr != nil || countErr != nil || count < 1 || index < 0 || index > count {
		return Shard{}, errors.New("give I/N, such as 0/3, 1/3 and 2/3 for three replicas")
	}
	return Shard{Index: index % count, Count: count}, nil
}

func (s Shard) has(key string) bool {
	sum := sha256.Sum256([]byte(key))
	return int(binary.BigEndian.Uint32(sum[:])>>1)%s.Count == s.Index
}

const (
	// projectLifetime is how long a member's project is believed before the next login.
	projectLifetime = 15 * time.Minute
	loginsAtOnce    = 8
)

// projects holds the project of each member, by name.
type projects map[string]*knownProject

type knownProject struct {
	key     string
	learned time.Time
}

// share returns the shard's members. It goes by project, since the clusters of a project must see each other as peers.
// A member whose project has never been learned goes by its name, so that one replica reports the failure.
func (p projects) share(ctx context.Context, runner *pipeline.Runner, members []pipeline.Member, shard Shard) []pipeline.Member {
	if shard.Count <= 1 {
		return members
	}
	listed := map[string]bool{}
	var logins errgroup.Group
	logins.SetLimit(loginsAtOnce)
	for _, member := range members {
		if listed[member.Name] = true; p[member.Name] == nil {
			p[member.Name] = &knownProject{key: member.Name}
		}
		if known := p[member.Name]; member.Err == nil && time.Since(known.learned) > projectLifetime {
			logins.Go(func() error {
				return runner.Limit(ctx, func(ctx context.Context) error { return known.learn(ctx, runner, member.Target) })
			})
		}
	}
	// The check that follows meets the same error, and reports it.
	_ = logins.Wait()
	maps.DeleteFunc(p, func(name string, _ *knownProject) bool { return !listed[name] })
	return slices.DeleteFunc(members, func(member pipeline.Member) bool { return !shard.has(p[member.Name].key) })
}

func (k *knownProject) learn(ctx context.Context, runner *pipeline.Runner, target pipeline.Target) error {
	options := runner.ConnectOptions(target, target.Context())
	// A cluster of another shard must not count as a member of this one.
	options.Fleet = nil
	connection, err := collect.Connect(ctx, options)
	if err != nil {
		return err
	}
	defer connection.Close()
	k.key, k.learned = connection.Cloud().ProjectID, time.Now()
	return nil
}
