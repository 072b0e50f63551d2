package shapes

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

var (
	serviceType = regexp.MustCompile(`^[a-z][a-z0-9-]*$`)
	listPath    = regexp.MustCompile(`^[\w-][\w.:-]*(/[\w-][\w.:-]*)*$`)
	sourceName  = regexp.MustCompile(`^[a-z][a-z0-9_]*$`)
	// These services hand out credentials. Catalogs also list them with a version, such as identityv3.
	secretServices = regexp.MustCompile(`^(identity|keystone|key-?manager|barbican)`)
)

// ListSource returns the source of an OpenStack list that the user adds.
func ListSource(key, name string) string { return "openstack." + cmp.Or(name, key) }

// CheckList says what is wrong with an OpenStack list that the user adds.
func CheckList(service, path, key, name string) error {
	path, query, _ := strings.Cut(path, "?")
	_, queryErr := url.ParseQuery(query)
	switch source := ListSource(key, name); {
	case !serviceType.MatchString(service):
		return fmt.Errorf("%q is not a service type; give the type that `openstack catalog list` shows, such as sharev2", service)
	case secretServices.MatchString(service):
		return fmt.Errorf("the plugin never collects from the %s service, because that service holds secrets; remove the entry", service)
	case !listPath.MatchString(path) || queryErr != nil:
		return fmt.Errorf("%q is not the path of a list; give the part of the address after the service's version, such as shares/detail", path)
	case key == "":
		return errors.New("the entry has no key; add the key that holds the list in the reply, such as `key: shares`")
	case !sourceName.MatchString(cmp.Or(name, key)):
		return fmt.Errorf("%s is not a name that a policy can use; add `name:` with lower-case letters, digits and underscores", source)
	case slices.ContainsFunc(Collections, func(c Collection) bool { return c.Source == source }):
		return fmt.Errorf("%s is collected already; remove the entry, or give the list another name with `name:`", source)
	}
	return nil
}
