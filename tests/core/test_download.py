"""Downloads from a server on loopback, which misbehaves in the way that the URL names."""

import gzip
import hashlib
import http.server
import os
import threading
from concurrent.futures import ThreadPoolExecutor
from email.utils import formatdate
from importlib.metadata import version
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from dataeff_core import InputError
from dataeff_core.data import RemoteFile, Source, transfer

PLAIN = np.random.default_rng(0).bytes(100_000)
CONTENT = gzip.compress(PLAIN, mtime=0)
FILE = Path("data/toy/file.gz")


class Mirror(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        kind, asked = self.path.split("/")[1], self.server.asked
        asked.append(self.headers["Range"])
        start = int(asked[-1][6:-1]) if asked[-1] and kind != "no-ranges" else 0
        if kind == "hangs-up" and len(asked) == 1:
            return
        if kind == "picky" and self.headers["User-Agent"] != f"dataeff/{version('dataeff')}":
            return self.send_error(403)
        if kind == "limited" and len(asked) == 1:
            self.send_response(429)
            self.send_header("Retry-After", self.server.retry_after)
            return self.end_headers()
        if kind in ("closed", "down") or (kind == "busy" and len(asked) == 1) or start >= len(CONTENT):
            return self.send_error(403 if kind == "closed" else 416 if start else 503)
        body = {"wrong": CONTENT[::-1], "zips-again": gzip.compress(CONTENT)}.get(kind, CONTENT)[start:]
        self.send_response(206 if start else 200)
        if kind == "labelled" and "gzip" not in self.headers["Accept-Encoding"]:
            body = PLAIN
        elif kind in ("labelled", "zips-again"):
            self.send_header("Content-Encoding", "gzip")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        sent = {"cut": 0 if start else 5000, "flaky": 15_000, "no-ranges": 5000 if len(asked) == 1 else None}
        self.wfile.write(body[: sent.get(kind)])

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Mirror) as server:
        server.asked = []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def source(server, monkeypatch):
    monkeypatch.delenv("DATAEFF_MIRROR")
    monkeypatch.setattr(transfer, "_PAUSES", (0, 0, 0))
    monkeypatch.setattr(transfer, "_RETRY", transfer._RETRY.new(backoff_factor=0))

    def with_mirrors(*kinds):
        mirrors = tuple(f"http://127.0.0.1:{server.server_port}/{kind}/" for kind in kinds)
        file = RemoteFile(FILE.name, hashlib.md5(CONTENT).hexdigest(), mirrors)
        return Source("toy", (file,), lambda _, path: {"bytes": np.fromfile(path, np.uint8)})

    return with_mirrors


def test_a_download_falls_through_to_the_mirror_that_works(source):
    arrays = source("closed", "cut", "wrong", "good").arrays()
    assert isinstance(arrays["bytes"], np.memmap) and arrays["bytes"].tobytes() == CONTENT


@pytest.mark.parametrize(
    ("kind", "why", "requests"),
    [("closed", "403", 1), ("down", "503", 4), ("cut", "after 5,000 bytes", 4), ("wrong", "checksum", 1)],
)
def test_a_bad_download_is_never_taken_for_data(source, server, kind, why, requests):
    with pytest.raises(InputError, match=rf"(?s){why}.*Put these files in .*toy"):
        source(kind).arrays()
    assert source(kind).missing() and not FILE.exists() and len(server.asked) == requests


@pytest.mark.parametrize("kind", ["busy", "picky", "hangs-up", "no-ranges", "labelled", "zips-again"])
def test_the_publishers_bytes_arrive_from_an_awkward_server(source, kind):
    source(kind).fetch()
    assert FILE.read_bytes() == CONTENT and list(FILE.parent.iterdir()) == [FILE]


@pytest.mark.parametrize(
    ("header", "waits"), [("60", [60]), (formatdate(1030, usegmt=True), [30]), ("?", [])]
)
def test_a_busy_server_is_left_alone_for_as_long_as_it_asks(source, server, monkeypatch, header, waits):
    server.retry_after, slept = header, []
    monkeypatch.setattr("urllib3.util.retry.time", SimpleNamespace(sleep=slept.append, time=lambda: 1000))
    source("limited").fetch()
    assert FILE.read_bytes() == CONTENT and slept == waits


def test_a_long_wait_is_not_sat_out(source, server):
    server.retry_after = "3600"
    with pytest.raises(InputError, match="Retry-After: 3600"):
        source("limited").fetch()
    assert len(server.asked) == 1


def test_no_byte_is_fetched_twice_however_often_the_connection_breaks(source, server):
    source("flaky").fetch()
    assert FILE.read_bytes() == CONTENT
    assert server.asked == [None, *(f"bytes={start}-" for start in range(15_000, len(CONTENT), 15_000))]


def test_the_next_command_resumes(source, server):
    with pytest.raises(InputError):
        source("cut").fetch()
    server.asked.clear()
    source("good").fetch()
    assert FILE.read_bytes() == CONTENT and server.asked == ["bytes=5000-"]


@pytest.mark.parametrize("left", [b"rubbish", CONTENT, CONTENT * 2], ids=["wrong", "whole", "long"])
def test_whatever_was_left_does_no_harm(source, left):
    FILE.parent.mkdir(parents=True)
    Path(f"{FILE}.part").write_bytes(left)
    source("good").fetch()
    assert FILE.read_bytes() == CONTENT


def test_downloads_at_once_fetch_the_file_once(source, server):
    with ThreadPoolExecutor(3) as threads:
        list(threads.map(Source.fetch, [source("good")] * 3))
    assert FILE.read_bytes() == CONTENT and len(server.asked) == 1


@pytest.mark.parametrize(("umask", "mode"), [(0o022, 0o644), (0o002, 0o664), (0o077, 0o600)])
def test_the_umask_decides_who_can_read_a_download(source, umask, mode):
    before = os.umask(umask)
    try:
        source("good").fetch()
    finally:
        os.umask(before)
    assert FILE.stat().st_mode & 0o777 == mode


def test_a_folder_that_cannot_be_written_is_named(source):
    Path("data").touch()
    with pytest.raises(InputError, match="toy cannot be written"):
        source("good").fetch()
