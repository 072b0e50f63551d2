package anonymize

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
)

// pseudonyms derives each pseudonym from a random key that is never saved, so a guess at the original cannot be tested.
type pseudonyms struct {
	key   []byte
	block cipher.Block
	// given maps each original to its pseudonym, and taken holds the words among those.
	given map[string]string
	taken sets.Set[string]
	// subnets keep the host part of their addresses, so that allocation pools keep their order and size.
	subnets sets.Set[netip.Prefix]
}

func newPseudonyms(key string) *pseudonyms {
	p := &pseudonyms{key: []byte(key), given: map[string]string{}, taken: sets.New[string](), subnets: sets.New[netip.Prefix]()}
	blockKey := p.sum("ids")
	// A key of 32 bytes is always valid.
	p.block, _ = aes.NewCipher(blockKey[:])
	return p
}

func (p *pseudonyms) sum(text string) [32]byte {
	hash := hmac.New(sha256.New, p.key)
	hash.Write([]byte(text))
	return [32]byte(hash.Sum(nil))
}

func (p *pseudonyms) remember(original string, derive func(string) string) string {
	lower := strings.ToLower(original)
	if p.given[lower] == "" {
		p.given[lower] = derive(lower)
	}
	if original != lower && original == strings.ToUpper(original) {
		return strings.ToUpper(p.given[lower])
	}
	return p.given[lower]
}

// word keeps the length of a long word, since controllers cut names at a fixed length.
func (p *pseudonyms) word(original string) string {
	return p.remember(original, func(word string) string {
		// Without vowels, a pseudonym is no word that a rule or a reader knows.
		alphabet := "ghjklmnpqrstvwxz"
		if strings.Trim(word, "0123456789") == "" {
			alphabet = "123456789"
		}
		random, pseudonym := rand.New(rand.NewChaCha8(p.sum("word "+word))), make([]byte, max(len(word), 6)) //nolint:gosec // ChaCha8 with a secret seed
		for {
			for i := range pseudonym {
				pseudonym[i] = alphabet[random.IntN(len(alphabet))]
			}
			if text := string(pseudonym); text != word && !p.taken.Has(text) {
				p.taken.Insert(text)
				return text
			}
		}
	})
}

func (p *pseudonyms) id(original string) string {
	return p.remember(original, func(id string) string {
		if strings.Trim(id, "a-") == "" {
			return p.hexDigits("00" + id)[2:]
		}
		return p.hexDigits(id)
	})
}

// hexDigits keeps common prefixes, with or without dashes, since names hold the first digits of IDs.
// Leading "a"s stay too: early controllers named a load balancer "a" and its Service's UID.
func (p *pseudonyms) hexDigits(id string) string {
	// The state is a secret function of the digits so far.
	pseudonym, state, digits := []byte(id), make([]byte, aes.BlockSize), "0123456789bcdef"
	for i, digit := range pseudonym {
		if position := strings.IndexByte(digits, digit); position >= 0 {
			p.block.Encrypt(state, state)
			pseudonym[i] = digits[(position+1+int(state[0])%(len(digits)-1))%len(digits)]
			state[1], digits = state[1]^digit, "0123456789abcdef"
		}
	}
	return string(pseudonym)
}

// mac keeps Neutron's default first half, and replaces any other, which names a vendor.
func (p *pseudonyms) mac(original string) string {
	return p.remember(original, func(mac string) string {
		vendor := mac[:8]
		if sum := p.sum("vendor " + vendor); vendor != "fa:16:3e" {
			vendor = fmt.Sprintf("02:%02x:%02x", sum[0], sum[1])
		}
		return vendor + ":" + p.deviceOf(mac[9:])
	})
}

// deviceOf replaces the second half of a MAC address. The added digit keeps a leading "a" from staying.
func (p *pseudonyms) deviceOf(half string) string { return p.hexDigits("0" + half)[1:] }

// notPublic holds the ranges whose addresses are kept, apart from an IPv4 address at the end of an IPv6 one.
var notPublic = func() (ranges []netip.Prefix) {
	for text := range strings.FieldsSeq(`0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.168.0.0/16
		198.18.0.0/15 224.0.0.0/3 ::/80 64:ff9b::/96 fc00::/6`) {
		ranges = append(ranges, netip.MustParsePrefix(text))
	}
	return ranges
}()

// address flips each bit by a secret function of the bits before it, so a range keeps exactly its addresses.
// Bits that lead to a range that is kept do not flip, so a public address stays public.
func (p *pseudonyms) address(original netip.Addr) netip.Addr {
	octets, flipped := original.AsSlice(), false
	for bit := range original.BitLen() {
		before, _ := original.Prefix(bit)
		if !flipped && slices.ContainsFunc(notPublic, before.Overlaps) {
			continue
		}
		if flipped && p.subnets.Has(before) {
			break
		}
		if !flipped || p.sum("address " + before.String())[0]&1 == 1 {
			octets[bit/8] ^= 0x80 >> (bit % 8)
			flipped = true
		}
	}
	// Mapped, NAT64 and ISATAP addresses end in an IPv4 address.
	if original.Is6() && !flipped && (octets[0] == 0 || octets[10] == 0x5e && octets[11] == 0xfe) {
		copy(octets[12:], p.address(netip.AddrFrom4([4]byte(octets[12:]))).AsSlice())
	}
	// An address that a host made itself ends in the second half of its MAC address.
	if original.Is6() && octets[11] == 0xff && octets[12] == 0xfe {
		_, _ = fmt.Sscanf(p.deviceOf(fmt.Sprintf("%02x:%02x:%02x", octets[13], octets[14], octets[15])), "%x:%x:%x", &octets[13], &octets[14], &octets[15])
	}
	address, _ := netip.AddrFromSlice(octets)
	return address
}

// addressText returns the pseudonym of an address or range, and whether the text is one.
func (p *pseudonyms) addressText(text string) (string, bool) {
	host, length, isRange := strings.Cut(text, "/")
	original, err := netip.ParseAddr(host)
	if err != nil {
		return "", false
	}
	if known := p.given[text]; known != "" {
		return known, true
	}
	address := p.address(original)
	// Whatever its range, an address that is spelled with dots at its end shows an IPv4 address.
	if octets := address.As16(); original.Is6() && strings.Contains(host, ".") && [4]byte(octets[12:]) == [4]byte(original.AsSlice()[12:]) {
		copy(octets[12:], p.address(netip.AddrFrom4([4]byte(octets[12:]))).AsSlice())
		address = netip.AddrFrom16(octets)
	}
	if prefix, err := netip.ParsePrefix(text); err == nil && prefix == prefix.Masked() {
		address = netip.PrefixFrom(address, prefix.Bits()).Masked().Addr()
	}
	if address == original {
		return text, true
	}
	if p.given[text] = address.String(); isRange {
		p.given[text] += "/" + length
	}
	return p.given[text], true
}
