# LAB_BACKEND=ovs: ML2 with the real Open vSwitch agent and its openvswitch firewall, in place of OVN.
# These replace the lists and functions of services.sh. There is no L3 or DHCP agent, Octavia or Cinder.

[[ $LAB_RELEASE == epoxy ]] || die "LAB_BACKEND=ovs needs LAB_RELEASE=epoxy"

STORES=(mariadb etcd ovs-db)
PROCESSES=(
  "${STORES[@]}" vswitchd rabbitmq plug-ports keystone neutron ovs-agent placement glance nova
  alpha beta alpha-controllers beta-controllers
)

# The agent is a process of its own, so it needs a message broker. Only this backend pays for installing one.
install_broker() {
  [[ -d $LAB_ROOT/usr/lib/rabbitmq ]] && return
  say "installing RabbitMQ under $LAB_ROOT"
  # The package must not start a broker of its own.
  printf '#!/bin/sh\nexit 101\n' >"$LAB_ROOT/usr/sbin/policy-rc.d"
  chmod +x "$LAB_ROOT/usr/sbin/policy-rc.d"
  DEBIAN_FRONTEND=noninteractive unshare --mount sh -euc '
    mount --rbind /proc "$0/proc"
    mount --rbind /dev "$0/dev"
    chroot "$0" apt-get update
    chroot "$0" apt-get install -y --no-install-recommends --no-upgrade rabbitmq-server' "$LAB_ROOT" \
    >>"$LOG/apt.log" 2>&1 || fail_with_log apt failed
}

cmd_install() {
  together install_epoxy install_kubernetes
  [[ ${LAB_IN_ROOT:-} ]] || install_broker
}

start_switch() {
  start_ovsdb ovs-db db.sock /usr/share/openvswitch/vswitch.ovsschema
  await ovs-db
  ovs-vsctl --no-wait init -- --may-exist add-br br-ex -- --may-exist add-br br-int
  start_vswitchd
  spawn plug-ports "$PYTHON" "$HERE/run/plug_ports_ovs.py"
  mkdir -p "$RUN/rabbitmq"
  # epmd stays in the broker's process group, so that it stops with the broker.
  spawn rabbitmq env HOME="$RUN/rabbitmq" ERL_EPMD_ADDRESS=127.0.0.1 RABBITMQ_NODENAME=lab@localhost \
    RABBITMQ_NODE_IP_ADDRESS=127.0.0.1 RABBITMQ_MNESIA_BASE="$RUN/rabbitmq" RABBITMQ_LOGS=- \
    RABBITMQ_ENABLED_PLUGINS_FILE="$RUN/rabbitmq/plugins" \
    RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS='+S 1 +sbwt none -start_epmd false -kernel inet_dist_use_interface {127,0,0,1}' \
    sh -c 'epmd & exec /usr/lib/rabbitmq/bin/rabbitmq-server'
}

start_neutron() {
  local files=(--config-file "$ETC/neutron.conf" --config-file "$ETC/neutron-ovs.conf")
  render neutron-ovs.conf >"$ETC/neutron-ovs.conf"
  spawn neutron "$PYTHON" "$HERE/run/neutron_server.py" "${files[@]}"
  spawn ovs-agent "$PYTHON" -c "$(entry neutron.cmd.eventlet.plugins.ovs_neutron_agent)" "${files[@]}"
  await neutron
  once seed-provider-networks seed provider_networks
  seed first_query
}

init_schemas() { init_compute_schemas; }

start_octavia() { :; }

start_cinder() { :; }
