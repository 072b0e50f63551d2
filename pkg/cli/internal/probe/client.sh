# Tries connections, and writes NAME, a letter for each, and "end" as the termination message.
# Arguments: NAME "SECONDS OF EACH TRY" CONNECTION..., where a connection is "pod|tcp|dns ADDRESS PORT [LISTENER]".
# The letters are p(assed), s(talled), r(efused), l(ost) and u(nknown). Only a failure that is recognised is more than u.
name=$1 tries=$2
shift 2
trap 'exit 1' TERM

failure() {
  case $1 in
    *refused* | *"reset by peer"* | *"not permitted"* | *"Permission denied"* | *"server returned error"*) echo r ;;
    *"timed out"* | *unreachable* | *"No route"*) echo l ;;
    *) echo u ;;
  esac
}

fetch() {
  case $1 in *:*) host="[$1]" ;; *) host=$1 ;; esac
  wget -q -Y off -T "$seconds" -O "$4" "http://$host:$2/$3" 2>&1
}

try_pod() {
  said=$(fetch "$1" "$2" "$3/small" -) || { failure "$said"; return; }
  [ "$said" = "$3" ] || { echo r; return; }
  said=$(fetch "$1" "$2" "$3/large" /dev/null) && echo p || failure "$said" | tr lr su
}

# Sends nothing over the connection. The two variants of nc differ in what they print, so wget names a failure.
try_tcp() {
  timeout "$seconds" nc "$1" "$2" -e true </dev/null >/dev/null 2>&1
  case $? in
    0) echo p ;;
    124 | 143) echo l ;;
    *) said=$(fetch "$1" "$2" "" /dev/null); case $said in *"can't connect"*) failure "$said" ;; *) echo u ;; esac ;;
  esac
}

# Asks the pod's own name server for the API server's Service, whose address is known. The kubelet puts NAMESPACE.svc.DOMAIN first.
try_dns() {
  domain=$(sed -n 's/^search [^. ]*\.\(svc\.[^ ]*\).*/\1/p' /etc/resolv.conf)
  [ -n "$domain" ] || { echo u; return; }
  case $1 in *:*) type=aaaa ;; *) type=a ;; esac
  timeout "$seconds" nslookup -type=$type "kubernetes.default.${domain%.}." >/tmp/dns 2>&1
  case $?:$(cat /tmp/dns) in
    *"$domain"*"Address: $1"*) echo p ;;
    *"Connection refused"* | *"can't find"* | *"Can't find"* | *Name:*) echo r ;;
    124:* | 143:* | *"timed out"*) echo l ;;
    *) echo u ;;
  esac
}

attempt() {
  letter=
  for seconds in $tries; do
    [ -z "$letter" ] || sleep 1
    letter=$("try_$@" 2>/dev/null)
    [ "$letter" != p ] || break
  done
  echo "$letter"
}

# Connections that have not started when this ends stay unknown.
(sleep 25; touch /tmp/late) &
count=0 running=
for connection; do
  count=$((count + 1))
  [ -e /tmp/late ] && continue
  attempt $connection >"/tmp/$count" &
  running="$running $!"
  [ $((count % 32)) -ne 0 ] || { wait $running; running=; }
done
[ -z "$running" ] || wait $running

letters=
for i in $(seq "$count"); do
  read -r letter 2>/dev/null <"/tmp/$i" || letter=u
  letters=$letters${letter:-u}
done
echo "$name $letters end" >/dev/termination-log
