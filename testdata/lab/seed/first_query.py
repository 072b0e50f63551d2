"""Neutron without OVN answers 500 to a list of ports until another query has set up its database models."""
from common import API

API("admin", "network", "/v2.0").find("security-groups")
