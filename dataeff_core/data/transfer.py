"""Fetches one URL into a file, going on from where a broken connection left off."""

import gzip
import importlib.metadata
import shutil
import time
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import requests
import urllib3

from dataeff_core.base.digests import md5_of
from dataeff_core.base.errors import notices

Report = Callable[[int, int | None], None]
"""Takes the bytes so far, and those in all."""

_CONNECT_AND_READ_SECONDS = (4, 20)
_PAUSES = (0.5, 1.0, 2.0)
_BUSY = (408, 429, 500, 502, 503, 504)
_LONGEST_WAIT = 120
_USER_AGENT = f"dataeff/{importlib.metadata.version('dataeff')}"  # Zenodo has refused that of requests


class _Retry(urllib3.Retry):
    def parse_retry_after(self, retry_after: str) -> float:
        """Return the seconds that a busy server asks for. A long wait ends the try: another mirror may do."""
        try:
            seconds = super().parse_retry_after(retry_after)
        except urllib3.exceptions.InvalidHeader:
            return 0  # the usual pause then applies
        if seconds > _LONGEST_WAIT:
            raise OSError(f"the server is busy, and asks to try again later (Retry-After: {retry_after})")
        if seconds:
            notices.warning("The server is busy; waiting %.0f s, as it asks.", seconds)
        return seconds


# A host that cannot be reached is not asked again: being offline gets a quick answer.
_RETRY = _Retry(
    3, connect=0, read=1, other=0, status_forcelist=_BUSY, backoff_factor=_PAUSES[0], raise_on_status=False
)


def has_md5(path: Path, md5: str) -> bool:
    return md5_of(path) == md5.lower()


def transfer(url: str, part: Path, md5: str, report: Report) -> None:
    """Leave the whole file in `part`, or raise OSError and leave what may be its beginning."""
    inherited = part.exists()
    zipped = _fetch_with_retries(url, part, report)
    if has_md5(part, md5) or (zipped and _unzip(part) and has_md5(part, md5)):
        return
    part.unlink()
    if not inherited:
        raise OSError("the checksum is wrong, so the download was cut off or altered")
    transfer(url, part, md5, report)  # the fault may lie in what an earlier download left


def _fetch_with_retries(url: str, part: Path, report: Report) -> bool:
    pauses, furthest = list(_PAUSES), 0
    while True:
        try:
            return _fetch_rest(url, part, report)
        except urllib3.exceptions.HTTPError:  # in the body; requests wraps those before it as OSError
            if _size(part) > furthest:
                pauses, furthest = list(_PAUSES), _size(part)
            if not pauses:
                raise OSError(f"the connection keeps breaking, after {furthest:,} bytes") from None
            time.sleep(pauses.pop(0))


def _fetch_rest(url: str, part: Path, report: Report) -> bool:
    """Store the missing bytes as they come, and return whether the server says that it gzipped them."""
    # Some servers call a .gz file an encoding, and unpack it for a client that does not accept that.
    headers = {"User-Agent": _USER_AGENT, "Accept-Encoding": "gzip" if url.endswith("gz") else "identity"}
    if start := _size(part):
        headers["Range"] = f"bytes={start}-"
    with requests.Session() as session:
        for scheme in ("http://", "https://"):
            session.mount(scheme, requests.adapters.HTTPAdapter(max_retries=_RETRY))
        with session.get(url, headers=headers, stream=True, timeout=_CONNECT_AND_READ_SECONDS) as answer:
            if start and answer.status_code == 416:  # nothing is left to send
                return False
            answer.raise_for_status()
            with part.open("ab" if answer.status_code == 206 else "wb") as file:
                left = answer.raw.length_remaining
                total = left and file.tell() + left
                for chunk in answer.raw.stream(2**16, decode_content=False):
                    file.write(chunk)
                    report(file.tell(), total)
            return "gzip" in answer.headers.get("Content-Encoding", "").lower()


def _unzip(part: Path) -> bool:
    """Unpack the file if it is gzipped. Only the checksum tells the server's gzip from the publisher's."""
    plain = part.with_name(part.name + ".plain")
    with suppress(gzip.BadGzipFile, EOFError, zlib.error):
        with gzip.open(part) as packed, plain.open("wb") as file:
            shutil.copyfileobj(packed, file)
        plain.replace(part)
        return True
    plain.unlink()
    return False


def _size(part: Path) -> int:
    return part.stat().st_size if part.exists() else 0
