"""Which servers are reached directly, although this computer has a proxy."""

from ipaddress import ip_address
from urllib.parse import urlsplit
from urllib.request import proxy_bypass


def needs_no_proxy(address: str) -> bool:
    """httpx2 reads the proxy of Windows and macOS, but not their lists of exceptions."""
    host = urlsplit(address).hostname or ""
    return _is_this_computer(host) or bool(proxy_bypass(host))


def _is_this_computer(host: str) -> bool:
    try:
        number = ip_address(host)
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")
    return number.is_loopback or number.is_unspecified  # Servers often print 0.0.0.0.
