"""send.py SECONDS: makes real connections from this host and its pods, all at once.

Each line of the input is "SOURCE DESTINATION PORT ATTEMPTS". For each, it prints how many attempts got an answer in time.
Port 53 is a DNS query over UDP, and any other is an HTTP request.
"""
import concurrent.futures
import errno
import glob
import os
import socket
import sys
import time

QUERY = b"\0\1\1\0\0\1\0\0\0\0\0\0\x0akubernetes\7default\3svc\7cluster\5local\0\0\1\0\1"
NAMESPACES = [os.open(path, os.O_RDONLY) for path in ["/proc/self/ns/net", *glob.glob("/run/netns/*")]]


def bound(source, kind):
    """A socket in the network namespace that has the address."""
    for namespace in NAMESPACES:
        os.setns(namespace, os.CLONE_NEWNET)
        made = socket.socket(socket.AF_INET6 if ":" in source else socket.AF_INET, kind)
        try:
            made.bind((source, 0))
            return made
        except OSError as error:
            made.close()
            if error.errno != errno.EADDRNOTAVAIL:
                raise
    raise SystemExit(f"neither this host nor its pods have the address {source}")


def answered(made, destination, port, delay):
    # A burst would overflow a listener's queue.
    time.sleep(delay)
    with made:
        made.settimeout(float(sys.argv[1]))
        try:
            made.connect((destination, port))
            made.send(QUERY if port == 53 else b"GET / HTTP/1.0\r\n\r\n")
            return bool(made.recv(1))
        except OSError:
            return False


flows = [line.split() for line in sys.stdin]
with concurrent.futures.ThreadPoolExecutor(500) as pool:
    results = [[pool.submit(answered, bound(source, socket.SOCK_DGRAM if port == "53" else socket.SOCK_STREAM), destination, int(port), n / 10)
                for n in range(int(attempts))] for source, destination, port, attempts in flows]
for attempts in results:
    print(sum(attempt.result() for attempt in attempts))
