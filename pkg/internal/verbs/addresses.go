package verbs

import (
	"fmt"
	"net/netip"
)

// parseRange reads a CIDR or one address. It keeps host bits: Neutron does, and they change a pair's meaning.
func parseRange(text string) (netip.Prefix, bool) {
	if address, err := netip.ParseAddr(text); err == nil && address.Zone() == "" {
		return netip.PrefixFrom(address, address.BitLen()), true
	}
	prefix, err := netip.ParsePrefix(text)
	return prefix, err == nil
}

func checkRange(param, text string) error {
	if _, ok := parseRange(text); !ok {
		return fmt.Errorf("its %s %q is not an IP address or a CIDR", param, text)
	}
	return nil
}

// spelling is the same for all ways to write one range.
func spelling(text string) string {
	if prefix, ok := parseRange(text); ok {
		return prefix.String()
	}
	return text
}

// canonicalText respells an address as an address, and a CIDR as a CIDR.
func canonicalText(text string) string {
	if address, err := netip.ParseAddr(text); err == nil {
		return address.String()
	}
	return spelling(text)
}

// isEveryone also holds for half of all addresses, since two such ranges make the whole.
func isEveryone(text string) bool {
	prefix, ok := parseRange(text)
	return ok && prefix.Bits() <= 1
}
