apiVersion: kubectl-openstack/v1
kind: Config
policies: [./acme]
rules:
  acme/vip-pair: {params: {address: 10.0.1.200}}
waivers:
  - rule: acme/ssh-open
    subject: SecurityGroup/bastion*
    reason: the bastion is the way in
    expires: 2099-12-31
