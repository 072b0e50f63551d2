package lib.formats_test

import data.lib.formats

test_a_name_parses_from_the_right if {
	formats.name("kube_service_prod_eu_default_web") == {"kind": "service", "cluster": "prod_eu", "key": "default/web"}
	not formats.name("kube_service_web")
}

test_an_ingress_description_parses_with_and_without_a_version if {
	want := {"kind": "ingress", "cluster": "prod", "key": "shop/web"}
	formats.description("Kubernetes Ingress web in namespace shop from cluster prod, version: 12") == want
	formats.description("Floating IP for Kubernetes ingress web in namespace shop from cluster prod") == want
}

test_a_cut_name_yields_to_the_description if {
	cluster := $"{concat("", ["x" | some _ in numbers.range(1, 232)])}_eu"
	name := formats.service_name(cluster, "default/web")
	count(name) == 255
	formats.name(name).cluster != cluster
	lb := {"name": name, "description": "Kubernetes external service default/web from cluster whole"}
	formats.load_balancer(lb).cluster == "whole"
}

test_null_texts_parse_to_nothing if {
	not formats.cut(null)
	not formats.load_balancer({"name": null, "description": null})
}
