package testcloud

import (
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

var pagingKeys = []string{"limit", "marker", "fields", "sort", "sort_key", "sort_dir", "page_reverse"}

var tagKeys = []string{"tags", "tags-any", "not-tags", "not-tags-any"}

// limit is the size of the page that a request gets; 0 is no limit.
func (f *fake) limit(query url.Values, largest int) int {
	if f.PageSize > 0 {
		largest = f.PageSize
	}
	if asked, _ := strconv.Atoi(query.Get("limit")); asked > 0 && (largest == 0 || asked < largest) {
		return asked
	}
	return largest
}

// cut returns the page that follows the marker, and whether the marker was found.
func cut(items []Object, marker string, limit int) ([]Object, bool) {
	if marker != "" {
		at := slices.IndexFunc(items, func(o Object) bool { return o.id() == marker })
		if at < 0 {
			return nil, false
		}
		items = items[at+1:]
	}
	return first(items, limit), true
}

func first(items []Object, limit int) []Object {
	if limit > 0 && len(items) > limit {
		return items[:limit]
	}
	return items
}

// link points to the page beside the marker, at the host that the request named.
func (c call) link(rel string, query url.Values, marker string) Object {
	query = maps.Clone(query)
	query.Set("marker", marker)
	if rel == "previous" {
		query.Set("page_reverse", "True")
	}
	return Object{"rel": rel, "href": "http://" + c.Host + c.URL.Path + "?" + query.Encode()}
}

// ownLinks is the list of links that Nova and Cinder give an object.
func ownLinks(path string) []Object { return []Object{{"rel": "bookmark", "href": "/" + path}} }

// matches applies Neutron's and Octavia's filters: repeated keys mean "or", and an empty value is ignored.
func matches(o Object, query url.Values) bool {
	for key, values := range query {
		values = slices.DeleteFunc(slices.Clone(values), func(value string) bool { return value == "" })
		switch {
		case len(values) == 0 || slices.Contains(pagingKeys, key):
		case slices.Contains(tagKeys, key):
			if !matchesTags(o.Texts("tags"), key, strings.Split(strings.Join(values, ","), ",")) {
				return false
			}
		case !slices.ContainsFunc(values, func(value string) bool { return matchesValue(o[key], value) }):
			return false
		}
	}
	return true
}

func matchesTags(tags []string, key string, wanted []string) bool {
	present := len(slices.DeleteFunc(slices.Clone(wanted), func(tag string) bool { return !slices.Contains(tags, tag) }))
	found := present == len(wanted) || present > 0 && strings.HasSuffix(key, "-any")
	return found != strings.HasPrefix(key, "not-")
}

func matchesValue(have any, want string) bool {
	if _, isBool := have.(bool); isBool {
		return strings.EqualFold(text(have), want)
	}
	key, value, _ := strings.Cut(want, "=")
	return text(have) == want || slices.ContainsFunc(asList(have), func(item any) bool {
		return item == any(want) || asObject(item).has(key) && asObject(item).Text(key) == value
	})
}

// selectFields applies fields=, where "a,b" is one unknown name.
func selectFields(items []Object, query url.Values) []Object {
	if !query.Has("fields") {
		return items
	}
	selected := make([]Object, len(items))
	for i, item := range items {
		selected[i] = item.Only(query["fields"]...)
	}
	return selected
}

// unknownFilter returns a query key that is not among the known ones, or "".
func unknownFilter(query url.Values, known string) string {
	allowed := slices.Concat(pagingKeys, tagKeys, strings.Fields("id name description project_id tenant_id admin_state_up "+known))
	for key := range query {
		if !slices.Contains(allowed, key) {
			return key
		}
	}
	return ""
}

// pageByMarker is how Nova and Cinder page: the link keeps the query, and a full last page has one too.
func (f *fake) pageByMarker(c call, plural string, items []Object, unknownMarker int) reply {
	limit := f.limit(c.query, 1000)
	page, found := cut(items, c.query.Get("marker"), limit)
	if !found {
		c.fail(unknownMarker, "marker [%s] not found", c.query.Get("marker"))
	}
	result := ok(plural, page)
	if len(page) == limit {
		result.body[plural+"_links"] = []Object{c.link("next", c.query, page[limit-1].id())}
	}
	return result
}
