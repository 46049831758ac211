"""Decides which addresses may be called. Strangers choose the URLs, so they must not reach what is inside."""

import socket
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network

Address = IPv4Address | IPv6Address
Network = IPv4Network | IPv6Network

LOCAL_NETWORKS = "127.0.0.0/8,10.0.0.0/8,172.16.0.0/12,192.168.0.0/16,::1/128,fc00::/7"

_NEVER = tuple(
    map(
        ip_network,
        [
            *("169.254.0.0/16", "fe80::/10"),  # Link-local, where clouds keep their metadata services.
            *("fd00:ec2::/32", "100.100.100.200/32", "168.63.129.16/32"),  # And those kept elsewhere.
            *("0.0.0.0/8", "::/128", "224.0.0.0/3", "ff00::/8"),  # "This host", multicast and reserved.
        ],
    )
)
# Older Pythons call parts of these global.
_NOT_PUBLIC = tuple(map(ip_network, ["192.0.0.0/24", "64:ff9b:1::/48", "fec0::/10"]))
# Mapped, translated, NAT64 and "compatible" addresses: their last 32 bits are the IPv4 address reached.
_IPV4_INSIDE = tuple(map(IPv6Network, ["::ffff:0:0/96", "::ffff:0:0:0/96", "64:ff9b::/96", "::/96"]))


@dataclass(frozen=True)
class NetworkPolicy:
    allowed: tuple[Network, ...] = ()
    """Networks that bots may be on though they are not public."""

    @classmethod
    def parse(cls, text: str) -> "NetworkPolicy":
        """Read CIDRs with commas or spaces between them, or `none`. Raises ValueError."""
        if text.strip().lower() == "none":
            return cls()
        try:
            return cls(tuple(ip_network(cidr, strict=False) for cidr in text.replace(",", " ").split()))
        except ValueError as error:
            raise ValueError(f"{error}; list networks, as in 10.0.0.0/8,::1/128, or say none") from None

    def refusal(self, host: str) -> str | None:
        """Say why this IP address may not be called, or give None if it may."""
        literal = parse_address(host)
        if literal is None:
            return "The host is not an IP address that ARENA_ALLOWED_NETWORKS can be checked against."
        address = _reached(literal)
        if any(address in network for network in _NEVER):
            return (
                "The bot's address is link-local or reserved. Those are never called, "
                "whatever ARENA_ALLOWED_NETWORKS says."
            )
        if _is_public(address) or any(address in network for network in self.allowed):
            return None
        return (
            "The bot's address is not a public one. Use a public URL (a tunnel gives you one), "
            "or ask the arena's admin to add its network to ARENA_ALLOWED_NETWORKS."
        )


def parse_address(host: str) -> Address | None:
    """Read an IP address in any spelling that the system accepts, such as `0x7f.1` or `2130706433`."""
    try:
        return ip_address(host.strip("[]").partition("%")[0])
    except ValueError:
        try:
            return IPv4Address(socket.inet_aton(host.removesuffix(".")))
        except (OSError, ValueError):
            return None


def is_loopback(host: str) -> bool:
    address = parse_address(host)
    return address.is_loopback if address else host.lower() == "localhost"


def _reached(address: Address) -> Address:
    if isinstance(address, IPv4Address) or int(address) <= 1:
        return address
    if any(address in network for network in _IPV4_INSIDE):
        return IPv4Address(address.packed[-4:])
    return address.sixtofour or address


def _is_public(address: Address) -> bool:
    return address.is_global and not address.is_reserved and not any(address in net for net in _NOT_PUBLIC)
