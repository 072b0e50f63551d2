package credentials

// vendors holds the Keystone v3 clouds that the openstack client knows by their `profile` alone:
// where to log in, the first region, and the domain where the vendor fixes one.
var vendors = map[string]struct{ authURL, region, domain string }{
	"auro":              {"https://api.van2.auro.io:5000/v3", "RegionOne", "Default"},
	"binero":            {"https://auth.binero.cloud:5000/v3", "europe-se-1", ""},
	"citycloud":         {"https://{region_name}.citycloud.com:5000/v3", "Buf1", ""},
	"dreamcompute":      {"https://iad2.dream.io:5000", "RegionOne", ""},
	"elastx":            {"https://ops.elastx.cloud:5000/v3", "se-sto", ""},
	"entercloudsuite":   {"https://api.entercloudsuite.com", "it-mil1", ""},
	"limestonenetworks": {"https://auth.cloud.lstn.net:5000/v3", "us-dfw-1", ""},
	"otc":               {"https://iam.{region_name}.otc.t-systems.com/v3", "eu-de", ""},
	"otc-swiss":         {"https://iam-pub.eu-ch2.sc.otc.t-systems.com/v3", "eu-ch2", ""},
	"ovh-us":            {"https://auth.cloud.ovh.us", "US-EAST-VA-1", "Default"},
	"switchcloud":       {"https://identity.compute.cloud.switch.ch/v3", "zhw", ""},
	"switchengines":     {"https://keystone.cloud.switch.ch:5000/v3", "LS", ""},
	"zetta":             {"https://identity.api.zetta.io/v3", "no-osl1", ""},
}

// profile returns the layer that a `profile` names: the user's own, else the vendor's, else an empty one.
func (f cloudFiles) profile(name string) node {
	if own, ok := f.profiles[name]; ok {
		return own
	}
	vendor := vendors[name]
	return node{fields: map[string]node{
		"auth_url": {text: vendor.authURL}, "region_name": {text: vendor.region},
		"user_domain_name": {text: vendor.domain}, "project_domain_name": {text: vendor.domain},
	}}
}
