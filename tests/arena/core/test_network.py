"""The policy is a pure function: nothing here opens a socket."""

import pytest

from arena.core.network import LOCAL_NETWORKS, NetworkPolicy, is_loopback

CLOSED = NetworkPolicy.parse("none")
LOCAL = NetworkPolicy.parse(LOCAL_NETWORKS)
WIDE_OPEN = NetworkPolicy.parse("0.0.0.0/0, ::/0")

PUBLIC = ["8.8.8.8", "172.32.0.1", "2606:4700::1111", "::ffff:8.8.8.8", "64:ff9b::808:808", "2002:808:808::"]
PRIVATE = ["127.0.0.1", "127.9.9.9", "10.1.2.3", "172.16.0.1", "192.168.1.1", "::1", "[::1]", "fd12::1"]
LOOPBACK_SPELLINGS = ["127.1", "2130706433", "0x7f000001", "0x7f.1", "0177.0.0.1", "127.0.0.1."]
PRIVATE_INSIDE_IPV6 = [
    *("::ffff:127.0.0.1", "::ffff:7f00:1", "0:0:0:0:0:FFFF:10.0.0.1", "::127.0.0.1"),
    *("::ffff:0:10.0.0.1", "64:ff9b::10.0.0.1", "2002:a00:1::"),
]
SPECIAL = ["100.64.0.1", "192.0.0.8", "198.18.0.1", "203.0.113.1", "fec0::1", "64:ff9b:1::1", "2001::1"]
NEVER = [
    *("169.254.169.254", "0xa9fea9fe", "::ffff:169.254.169.254", "64:ff9b::a9fe:a9fe", "2002:a9fe:a9fe::"),
    *("fe80::1", "fe80::1%eth0", "fd00:ec2::254", "100.100.100.200", "168.63.129.16"),
    *("0.0.0.0", "0", "::", "224.0.0.1", "255.255.255.255", "ff02::1"),
]


@pytest.mark.parametrize("address", PUBLIC)
def test_a_public_address_is_always_allowed(address):
    assert CLOSED.refusal(address) is None


@pytest.mark.parametrize("address", PRIVATE + LOOPBACK_SPELLINGS + PRIVATE_INSIDE_IPV6)
def test_a_private_address_in_any_spelling_needs_its_network_listed(address):
    assert "add its network to ARENA_ALLOWED_NETWORKS" in CLOSED.refusal(address)
    assert LOCAL.refusal(address) is None


@pytest.mark.parametrize("address", SPECIAL)
def test_a_special_purpose_address_is_neither_public_nor_local(address):
    assert "ARENA_ALLOWED_NETWORKS" in LOCAL.refusal(address)
    assert WIDE_OPEN.refusal(address) is None


@pytest.mark.parametrize("address", NEVER)
def test_a_link_local_or_reserved_address_is_refused_whatever_is_listed(address):
    assert "whatever ARENA_ALLOWED_NETWORKS says" in WIDE_OPEN.refusal(address)


@pytest.mark.parametrize("host", ["", "localhost", "example.com", "1.2.3.4.5", "\0"])
def test_what_is_no_address_is_refused(host):
    assert "not an IP address" in WIDE_OPEN.refusal(host)


def test_only_the_listed_networks_are_opened():
    policy = NetworkPolicy.parse(" 10.1.0.7/16,192.168.0.5  fd12::/16 ")
    inside, outside = ["10.1.255.1", "192.168.0.5", "fd12::9"], ["10.2.0.1", "192.168.0.6", "127.0.0.1"]
    assert [address for address in inside + outside if policy.refusal(address)] == outside


@pytest.mark.parametrize("text", ["all", "10.0.0.0/33", "none,10.0.0.0/8", "example.com"])
def test_a_list_that_is_not_of_networks_is_refused_with_an_example(text):
    with pytest.raises(ValueError, match=r"as in 10\.0\.0\.0/8"):
        NetworkPolicy.parse(text)


def test_only_this_machines_own_names_are_loopback():
    own, others = ["LocalHost", "127.0.0.1", "::1"], ["", "0.0.0.0", "10.0.0.1", "localhost.example.com"]
    assert list(filter(is_loopback, own + others)) == own
