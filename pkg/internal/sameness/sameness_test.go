package sameness

import "testing"

func TestSame(t *testing.T) {
	own := Cluster{UID: "u", Address: "a", Objects: "o"}
	for name, test := range map[string]struct {
		other Cluster
		want  bool
	}{
		"read at another time":               {Cluster{"u", "a", "later"}, true},
		"behind another address":             {Cluster{"u", "b", "o"}, true},
		"for a user who cannot read the UID": {Cluster{"", "a", ""}, true},
		"a restored copy":                    {Cluster{"u", "b", "copy"}, false},
		"perhaps a restored copy":            {Cluster{"u", "b", ""}, false},
		"a new cluster at the old address":   {Cluster{"v", "a", "o"}, false},
		"another cluster's context":          {Cluster{"", "a", "other"}, false},
		"nothing is known":                   {Cluster{}, false},
	} {
		if own.Same(test.other) != test.want || test.other.Same(own) != test.want {
			t.Errorf("%s: want %v", name, test.want)
		}
	}
	if (Cluster{}).Same(Cluster{}) {
		t.Error("two clusters of which nothing is known count as one")
	}
}
