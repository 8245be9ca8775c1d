package sandbox

import (
	"encoding/binary"
	"fmt"
	"maps"
	"net/netip"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/doorman/doorman/registry"
)

// networkWatch sees which hosts a box tries. Its network is a loopback device that takes every address.
type networkWatch struct {
	// resolver answers each lookup with "no such name", and packets gets a copy of each packet.
	resolver, packets int
	tried             map[string]bool
}

// noSocket takes the place of both in a box that is online. Nothing ever comes of it.
const noSocket = -1

func watchNetwork() (*networkWatch, error) {
	if err := routeAllToLoopback(); err != nil {
		return nil, err
	}
	const datagrams = unix.SOCK_DGRAM | unix.SOCK_NONBLOCK | unix.SOCK_CLOEXEC
	resolver, err := unix.Socket(unix.AF_INET, datagrams, 0)
	if err != nil {
		return nil, err
	}
	if err := unix.Bind(resolver, &unix.SockaddrInet4{Port: 53}); err != nil {
		return nil, err
	}
	everyProtocol := binary.NativeEndian.Uint16([]byte{0, unix.ETH_P_ALL})
	packets, err := unix.Socket(unix.AF_PACKET, datagrams, int(everyProtocol))
	if err != nil {
		return nil, err
	}
	return &networkWatch{resolver: resolver, packets: packets, tried: map[string]bool{}}, nil
}

// routeAllToLoopback does `ip link set lo up`, adds an address, and does `ip route add local default dev lo`.
func routeAllToLoopback() error {
	const loopback = 1
	type attribute struct {
		unix.RtAttr
		Value [4]byte
	}
	device := attribute{RtAttr: unix.RtAttr{Len: 8, Type: unix.RTA_OIF}}
	binary.NativeEndian.PutUint32(device.Value[:], loopback)
	route := unix.RtMsg{Family: unix.AF_INET, Table: unix.RT_TABLE_LOCAL, Scope: unix.RT_SCOPE_HOST, Type: unix.RTN_LOCAL}
	// glibc looks up no IPv4 address on a machine whose only one is 127.0.0.1.
	address := attribute{unix.RtAttr{Len: 8, Type: unix.IFA_LOCAL}, [4]byte{127, 0, 1, 1}}

	if err := netlink(unix.RTM_SETLINK, unix.IfInfomsg{Index: loopback, Flags: unix.IFF_UP, Change: unix.IFF_UP}); err != nil {
		return err
	}
	err := netlink(unix.RTM_NEWADDR, unix.IfAddrmsg{Family: unix.AF_INET, Prefixlen: 8, Scope: unix.RT_SCOPE_HOST, Index: loopback}, address)
	if err != nil {
		return err
	}
	if err := netlink(unix.RTM_NEWROUTE, route, device); err != nil {
		return err
	}
	// A kernel without IPv6 refuses this, and has no such packets to watch.
	route.Family = unix.AF_INET6
	_ = netlink(unix.RTM_NEWROUTE, route, device)
	return nil
}

// netlink sends the kernel one routing request, made of fixed-size parts.
func netlink(kind uint16, parts ...any) error {
	socket, err := unix.Socket(unix.AF_NETLINK, unix.SOCK_RAW|unix.SOCK_CLOEXEC, unix.NETLINK_ROUTE)
	if err != nil {
		return err
	}
	defer closeAll(socket)
	var message []byte
	header := unix.NlMsghdr{Type: kind, Flags: unix.NLM_F_REQUEST | unix.NLM_F_ACK | unix.NLM_F_CREATE}
	for _, part := range append([]any{header}, parts...) {
		message, err = binary.Append(message, binary.NativeEndian, part)
		if err != nil {
			return err
		}
	}
	binary.NativeEndian.PutUint32(message, uint32(len(message)))
	if _, err := unix.Write(socket, message); err != nil {
		return err
	}
	ack := make([]byte, 512)
	if _, err := unix.Read(socket, ack); err != nil {
		return err
	}
	if code := int32(binary.NativeEndian.Uint32(ack[unix.SizeofNlMsghdr:])); code != 0 {
		return fmt.Errorf("netlink: %w", unix.Errno(-code))
	}
	return nil
}

// drain deals with the lookups and packets that are waiting, but with no more than a queue holds, so that a flood stalls nothing.
func (n *networkWatch) drain() {
	const most = 1000
	buffer := make([]byte, 512)
	for range most {
		size, from, err := unix.Recvfrom(n.resolver, buffer, 0)
		if err != nil {
			break
		}
		if labels, response := noSuchName(buffer[:size]); response != nil {
			n.note(hostName(labels))
			_ = unix.Sendto(n.resolver, response, 0, from)
		}
	}
	for range most {
		size, err := unix.Read(n.packets, buffer)
		if err != nil {
			break
		}
		address := destination(buffer[:size])
		// The kernel sends multicast packets of its own.
		if address.IsValid() && !address.IsLoopback() && !address.IsMulticast() && !address.IsUnspecified() {
			n.note(address.String())
		}
	}
}

func (n *networkWatch) note(host string) {
	if host != "" && len(n.tried) < 10_000 {
		n.tried[host] = true
	}
}

// acts returns the hosts that were tried since it was last called.
func (n *networkWatch) acts(phase registry.Phase) []registry.Act {
	n.drain()
	hosts := slices.Sorted(maps.Keys(n.tried))
	clear(n.tried)
	var acts []registry.Act
	for _, host := range hosts[:min(len(hosts), maxHosts+1)] {
		acts = append(acts, registry.Act{Phase: phase, Verb: registry.Tried, What: host})
	}
	return acts
}

// noSuchName returns the name that a DNS query asks for and the response, or nil if it is no query.
func noSuchName(query []byte) (labels []string, response []byte) {
	const headerSize, maxLabel, typeAndClass = 12, 63, 4
	at := headerSize
	for at < len(query) && query[at] != 0 {
		end := at + 1 + int(query[at])
		if query[at] > maxLabel || end > len(query) {
			return nil, nil
		}
		labels = append(labels, string(query[at+1:end]))
		at = end
	}
	end := at + 1 + typeAndClass
	if end > len(query) {
		return nil, nil
	}
	// The query's id, the flags of a recursive NXDOMAIN response, and one question with no other records.
	header := []byte{query[0], query[1], 0x81, 0x83, 0, 1, 0, 0, 0, 0, 0, 0}
	return labels, append(header, query[headerSize:end]...)
}

// destination returns where an IP packet is going, or the zero address.
func destination(packet []byte) netip.Addr {
	switch {
	case len(packet) >= 20 && packet[0]>>4 == 4:
		return netip.AddrFrom4([4]byte(packet[16:20]))
	case len(packet) >= 40 && packet[0]>>4 == 6:
		return netip.AddrFrom16([16]byte(packet[24:40]))
	}
	return netip.Addr{}
}
