# Serves a small and a large file for as long as it can read them itself, so a running listener is a working one.
# Arguments: PORT SECONDS NAME
# A slow wave deletes its listeners with a long grace period, through which they must go on serving.
trap '' TERM
mkdir "/tmp/$3" && echo "$3" >"/tmp/$3/small" && head -c 65536 /dev/urandom >"/tmp/$3/large" && httpd -p "$1" -h /tmp || exit 1
sleep "$2" &
life=$!
while kill -0 "$life" 2>/dev/null; do
  wget -q -Y off -T 3 -O /dev/null "http://127.0.0.1:$1/$3/small" || exit 1
  sleep 2
done
