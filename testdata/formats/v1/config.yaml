apiVersion: kubectl-openstack/v1
kind: Config
cluster: {name: prod, podNetwork: routed, cidrs: [10.244.0.0/16], firewall: ovn}
contexts:
  edge: {cloud: edge-project, region: RegionTwo, name: edge, routers: [edge], csiClusterID: edge}
policies: [./acme]
signature: {key: acme.pem, algorithm: ES256, scope: write}
ruleTimeout: 1m
collect:
  - {group: networking.k8s.io, resource: networkpolicies}
rules:
  routes/stale-route: {severity: warning, fix: false}
  quota/headroom: {params: {percent: 80}}
  connectivity/mtu: {enabled: false}
  routes/headroom: {replace: true}
waivers:
  - {rule: routes/missing-route, subject: Node/edge-*, reason: routed by BGP, expires: 2027-06-30}
