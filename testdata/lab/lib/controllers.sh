# LAB_CONTROLLERS=real: Cluster API and its OpenStack provider manage from alpha. `lab controller` starts a cluster's
# cloud controller or CSI driver. All of them run in one network namespace that has only loopback.

[[ $LAB_RELEASE == epoxy && $LAB_BACKEND == ovn ]] || die "LAB_CONTROLLERS=real needs LAB_RELEASE=epoxy and LAB_BACKEND=ovn"

CONTROLLERS=$LAB_TOOLS/controllers-$(cat "$HERE"/controllers/go.{mod,sum} | sha256sum | cut -c-12)
PROCESSES+=(controller-doors controllers-net capi capo)
ON_DEMAND+=({alpha,beta}-{cloud,csi,provisioner})
PORT+=([capi]=19440 [capo]=19441)
declare -A WEBHOOK_PORT=([capi]=19443 [capo]=19444)
INSTALL_STEPS+=(install_controllers)
ALPHA_CONTROLLER_FLAGS+=(--controllers persistentvolume-binder,pv-protection,pvc-protection)
BETA_CONTROLLER_FLAGS+=(--controllers persistentvolume-binder,pv-protection,pvc-protection)

module_dir() { go list -m -f '{{.Dir}}' "$1"; }

# Without optimisation and debugging data, the build takes about half the time.
build_controllers() {
  local out=$CONTROLLERS.partial
  cd "$HERE/controllers"
  mkdir -p "$out"
  CGO_ENABLED=0 go build -trimpath -buildvcs=false -gcflags='all=-N -l -dwarf=false' -ldflags='-s -w' -o "$out/" tool
  kubectl kustomize "$(module_dir sigs.k8s.io/cluster-api)/config/default" >"$out/capi.yaml"
  kubectl kustomize "$(module_dir sigs.k8s.io/cluster-api-provider-openstack)/config/default" >"$out/capo.yaml"
  # The provider watches this kind.
  cat "$(module_dir github.com/k-orc/openstack-resource-controller/v2)/config/crd/bases/openstack.k-orc.cloud_images.yaml" >"$out/orc.yaml"
  mv "$out" "$CONTROLLERS"
}

install_controllers() {
  [[ -d $CONTROLLERS ]] && return
  command -v go >/dev/null || die "go is not on PATH"
  say "building the controllers"
  (set -e; build_controllers) >>"$LOG/build.log" 2>&1 &
  wait $! || fail_with_log build failed
}

# A door is a Unix socket that joins one port of the lab's loopback to the same port of the controllers'.
start_controllers_net() {
  local name port doors=$RUN/controller-doors outer=() inner=()
  running controllers-net || rm -rf "$doors"
  mkdir -p "$doors"
  for name in keystone neutron glance nova cinder octavia alpha beta; do
    outer+=("$doors/${PORT[$name]}=127.0.0.1:${PORT[$name]}")
    inner+=("127.0.0.1:${PORT[$name]}=$doors/${PORT[$name]}")
  done
  for port in "${WEBHOOK_PORT[@]}" "${PORT[capo]}" "${PORT[capi]}"; do
    outer+=("127.0.0.1:$port=$doors/$port")
    inner+=("$doors/$port=127.0.0.1:$port")
  done
  running controllers-net || stop controller-doors
  spawn controller-doors "$PYTHON" "$HERE/node/forward.py" "${outer[@]}"
  spawn controllers-net unshare --net sh -ec 'ip link set lo up; exec "$@"' - "$PYTHON" "$HERE/node/forward.py" "${inner[@]}"
  await controllers-net
}

# spawn_controller NAME PROGRAM ARGUMENT...
spawn_controller() {
  running controllers-net || die "the lab is down; run: $0 up"
  spawn "$1" nsenter --net --target "$(pid_of controllers-net)" env -i "$CONTROLLERS/$2" "${@:3}"
}

start_manager() {
  spawn_controller "$1" "$2" --kubeconfig "$ETC/kubeconfig-alpha" --leader-elect=false --diagnostics-address 0 --v 2 \
    --health-addr "127.0.0.1:${PORT[$1]}" --webhook-port "${WEBHOOK_PORT[$1]}" --webhook-cert-dir "$DATA/kube"
}

start_controllers() {
  start_controllers_net
  once seed-cluster-api seed cluster_api "$CONTROLLERS" "capi=${WEBHOOK_PORT[capi]}" "capo=${WEBHOOK_PORT[capo]}"
  start_manager capi cluster-api
  start_manager capo cluster-api-provider-openstack
}

# start_cloud CONTEXT ROUTER FLAG...
start_cloud() {
  local flags=(--cloud-provider=openstack --cluster-name="$1" "${@:3}")
  seed cloud_conf "$2" >"$ETC/cloud-$1.conf"
  seed cloud_controller "$1" "$ETC/cloud-$1.conf" "${flags[@]}"
  spawn_controller "$1-cloud" openstack-cloud-controller-manager --kubeconfig "$ETC/kubeconfig-$1" \
    --cloud-config "$ETC/cloud-$1.conf" --secure-port 0 --leader-elect=false --v 2 "${flags[@]}"
}

stop_cloud() {
  stop "$1-cloud"
  kubectl --context "$1" -n kube-system delete daemonset,configmap,secret -l k8s-app=openstack-cloud-controller-manager >/dev/null
}

# start_csi CONTEXT. There is no attacher or node plugin, so volumes are made and deleted, but never mounted.
start_csi() {
  seed cloud_conf >"$ETC/csi-$1.conf"
  spawn_controller "$1-csi" cinder-csi-plugin --endpoint "unix://$RUN/$1-csi.sock" --cloud-config "$ETC/csi-$1.conf" \
    --cluster "$1" --provide-node-service=false --with-topology=false
  spawn_controller "$1-provisioner" csi-provisioner --kubeconfig "$ETC/kubeconfig-$1" --csi-address "$RUN/$1-csi.sock" \
    --timeout 3m --extra-create-metadata
}

stop_csi() {
  stop "$1-provisioner"
  stop "$1-csi"
}

cmd_controller() {
  [[ $* =~ ^(start\ cloud\ (alpha|beta)\ .+|(stop\ cloud|start\ csi|stop\ csi)\ (alpha|beta))$ ]] ||
    die "usage: $0 controller start cloud CONTEXT ROUTER [FLAG...] | start csi CONTEXT | stop cloud|csi CONTEXT"
  "$1_$2" "${@:3}"
}
