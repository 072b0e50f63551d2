# LAB_NODES=real: alpha's nodes run containerd, kubelet and kube-proxy, and their packets cross OVN.
# A host is a node, or "outside", which is the gateway of the external network. See ../node for what runs in one.

[[ $LAB_RELEASE == epoxy && $LAB_BACKEND == ovn ]] || die "LAB_NODES=real needs LAB_RELEASE=epoxy and LAB_BACKEND=ovn"

LAB_NODE_ROOT=${LAB_NODE_ROOT:-/var/tmp/openstack-lab-node-root}
NODE_PACKAGES=(
  containerd runc containernetworking-plugins busybox-static
  iproute2 nftables iptables conntrack ethtool iputils-ping procps python3 mount
)
NODES=(alpha-1 alpha-2 alpha-3)
HOSTS=(outside "${NODES[@]}")
PROCESSES+=(alpha-scheduler doors)

# The lab's one certificate is also the cluster's authority.
CERTIFICATE_NAMES+=,IP:10.0.1.11,IP:10.96.0.1
ALPHA_API_FLAGS=(
  --client-ca-file "$DATA/kube/tls.crt" --enable-admission-plugins NodeRestriction --allow-privileged
  --kubelet-certificate-authority "$DATA/kube/tls.crt" --kubelet-preferred-address-types InternalIP
  --kubelet-client-certificate "$DATA/kube/tls.crt" --kubelet-client-key "$DATA/kube/tls.key"
  --egress-selector-config-file "$ETC/egress.yaml"
)
ALPHA_CONTROLLER_FLAGS=(
  --controllers '*' --root-ca-file "$DATA/kube/tls.crt" --service-account-private-key-file "$DATA/kube/tls.key"
  --cluster-signing-cert-file "$DATA/kube/tls.crt" --cluster-signing-key-file "$DATA/kube/tls.key"
  --flex-volume-plugin-dir "$RUN/flex-volumes"
)
BRIDGE_DATAPATH=netdev
INSTALL_STEPS+=(install_node_root install_dns)

# lacks WHAT COMMAND...: ends with the reason if the command fails.
lacks() {
  local output
  output=$("${@:2}" 2>&1) || die "this machine cannot run real nodes, which need $1${output:+: $output}"
}

check_machine() {
  mkdir -p "$LAB_DIR"/probe/{lower,upper,work}
  lacks "cgroup v1; boot with systemd.unified_cgroup_hierarchy=0" grep -q '[:,]memory[:,]' /proc/self/cgroup
  lacks "the program ip; install iproute2" hash ip
  lacks "namespaces, which most containers may not make" unshare --net --mount --uts --ipc --cgroup --pid --fork true
  lacks "veth devices" unshare --net ip link add type veth
  lacks "bridge devices" unshare --net ip link add type bridge
  lacks "tap devices" unshare --net ip tuntap add mode tap
  lacks "IPv6" test -d /proc/sys/net/ipv6
  lacks "an overlay mount in $LAB_DIR" unshare --mount --wd "$LAB_DIR/probe" \
    mount -t overlay -o lowerdir=lower,upperdir=upper,workdir=work overlay lower
  rm -r "$LAB_DIR/probe"
}

install_node_root() {
  if [[ ! -d $LAB_NODE_ROOT ]]; then
    say "installing the nodes' Debian 13 under $LAB_NODE_ROOT"
    (set -e; make_root "$LAB_NODE_ROOT" "${NODE_PACKAGES[@]}") >>"$LOG/apt.log" 2>&1 &
    wait $! || fail_with_log apt failed
  fi
  lacks "nftables with NAT" unshare --net chroot "$LAB_NODE_ROOT" nft -f - <"$HERE/node/firewall.nft"
}

install_dns() {
  [[ -x $LAB_TOOLS/dns/bin/coredns ]] && return
  say "installing CoreDNS"
  micromamba create -y -p "$LAB_TOOLS/dns" --override-channels -c conda-forge coredns=1.8.4 \
    >>"$LOG/micromamba.log" 2>&1 || fail_with_log micromamba failed
}

# The userspace datapath, in a network namespace that has no address. Every cable ends there.
start_vswitchd() {
  local cable
  running vswitchd && return
  # Until a node boots, a dummy keeps its port ACTIVE. A Neutron that has just started is slow to see a port come up.
  for cable in $(ovs-vsctl list-ports br-int | grep ^tap); do ovs-vsctl --no-wait set Interface "$cable" type=dummy; done
  spawn vswitchd unshare --net sh -ec 'echo 1 >/proc/sys/net/ipv6/conf/default/disable_ipv6; exec "$@"' - \
    /usr/lib/openvswitch-switch/ovs-vswitchd --unixctl="$RUN/vswitchd.ctl" \
    --enable-dummy --disable-system --disable-system-route
}

seed_nodes() {
  local name
  seed nodes
  # A kubelet that adds this address itself asks for a second serving certificate, too late for await_node.
  for name in "${NODES[@]}"; do
    kubectl --context alpha patch node "$name" --subresource status --type json \
      -p '[{"op": "add", "path": "/status/addresses/-", "value": {"type": "Hostname", "address": "'"$name"'"}}]'
  done
  kubectl --context alpha apply -f "$HERE/seed/nodes.yaml" -f "$HERE/seed/dns.yaml" -f "$HERE/seed/web.yaml"
  kubectl --context alpha label node alpha-1 node-role.kubernetes.io/control-plane=
  ovs-vsctl --may-exist add-port br-ex outside
}

# A door is a Unix socket that leads to one port on the lab's loopback. The hosts have no other way out.
prepare_nodes() {
  local name doors=()
  mkdir -p "$RUN/doors"
  for name in keystone neutron glance nova cinder octavia alpha; do
    doors+=("$RUN/doors/${PORT[$name]}=127.0.0.1:${PORT[$name]}")
  done
  spawn doors "$PYTHON" "$HERE/node/forward.py" "${doors[@]}"
  spawn alpha-scheduler kube-scheduler --kubeconfig "$ETC/kubeconfig-alpha" --secure-port 0 --leader-elect=false
  once seed-nodes seed_nodes
  render clouds-in-pod.yaml >"$ETC/clouds-in-pod.yaml"
}

# Prints the pid of the host's first process.
init_of() { pgrep -P "$(pid_of "$1")"; }

setting() { sed -n "s/^$2=//p" "$DATA/hosts/$1/settings"; }

start_host() {
  local name=$1 mtu
  running "$name" && return
  stop_host "$name"
  mtu=$(setting "$name" MTU)
  spawn "$name" env LAB_NODE_ROOT="$LAB_NODE_ROOT" LAB_TOOLS="$LAB_TOOLS" bash "$HERE/node/boot" "$name"
  until [[ -e $DATA/hosts/$name/booted ]]; do
    running "$name" || fail_with_log "$name" exited
    sleep 0.1
  done
  nsenter --net --target "$(pid_of vswitchd)" \
    ip link add "$(setting "$name" CABLE)" mtu "$mtu" up type veth peer name eth0 mtu "$mtu" netns "$(init_of "$name")"
  (rerun_in_root host reopen "$name")
}

# ovs-vswitchd keeps its socket to a device that has gone, and does not notice a new one of that name.
reopen_cable() {
  ovs-vsctl set Interface "$(setting "$1" CABLE)" type=dummy
  ovs-vsctl set Interface "$(setting "$1" CABLE)" type=system
}

# A host's processes and mounts go with its first process. Its cgroups and its cable need help.
stop_host() {
  stop "$1"
  [[ ! -e $RUN/$1.cgroups ]] || bash "$HERE/node/cgroups" "$RUN/$1.cgroups" remove
  rm -f "$DATA/hosts/$1/booted"
  if running vswitchd && [[ -d $DATA/hosts/$1 ]]; then
    nsenter --net --target "$(pid_of vswitchd)" ip link delete "$(setting "$1" CABLE)" 2>/dev/null || true
  fi
}

approve_serving_requests() {
  kubectl --context alpha get csr --field-selector spec.signerName=kubernetes.io/kubelet-serving \
    -o go-template='{{range .items}}{{if not .status.conditions}}{{.metadata.name}} {{end}}{{end}}' |
    xargs -r kubectl --context alpha certificate approve
}

# The seeded Nodes are Ready before any kubelet runs, so this asks the kubelet itself, through the API server.
await_node() {
  local deadline=$((SECONDS + ${LAB_TIMEOUT:-300}))
  until kubectl --context alpha get --request-timeout 5s --raw "/api/v1/nodes/$1/proxy/healthz" &>/dev/null; do
    running "$1" || fail_with_log "$1" exited
    ((SECONDS < deadline)) || fail_with_log "$1" "did not become healthy"
    approve_serving_requests >/dev/null
    sleep 1
  done
  kubectl --context alpha wait "node/$1" --for condition=Ready --timeout "${LAB_TIMEOUT:-300}s" >/dev/null
}

cmd_host() {
  [[ " ${HOSTS[*]} " == *" ${2:-} "* ]] || set -- usage
  case $1 in
    start) start_host "$2" ;;
    stop) stop_host "$2" ;;
    reopen) reopen_cable "$2" ;;
    exec)
      running "$2" || die "$2 is down"
      exec nsenter --all --target "$(init_of "$2")" env -i PATH=/usr/sbin:/usr/bin:/lab/tools/bin "${@:3}"
      ;;
    *) die "usage: $0 host start HOST | stop HOST | exec HOST COMMAND...; the hosts are ${HOSTS[*]}" ;;
  esac
}

# Runs a command of the lab, and its part for the hosts. They start outside the Debian root, since pivot_root fails in a chroot.
with_hosts() {
  local name failed=0
  case $1 in
    down | reset) for name in "${HOSTS[@]}"; do stop_host "$name"; done ;;&
    up | reset)
      flock -u 9
      (rerun_in_root "$@")
      flock 9
      for name in "${HOSTS[@]}"; do start_host "$name"; done
      for name in "${NODES[@]}"; do await_node "$name"; done
      kubectl --context alpha -n kube-system rollout status deployment/coredns --timeout "${LAB_TIMEOUT:-300}s" >/dev/null
      kubectl --context alpha rollout status daemonset/web --timeout "${LAB_TIMEOUT:-300}s" >/dev/null
      say "the nodes are ready"
      exit
      ;;
    status)
      (rerun_in_root status) || failed=1
      PROCESSES=("${HOSTS[@]}")
      cmd_status && exit $failed
      exit 1
      ;;
  esac
}
