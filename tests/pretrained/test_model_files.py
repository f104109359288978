"""Which files of a pre-trained model are used: from a folder, and from a hub on loopback."""

import hashlib
import http.server
import json
import os
import shutil
import sys
import threading
from pathlib import Path

import huggingface_hub.constants
import huggingface_hub.hf_api
import numpy as np
import pytest
from conftest import DATAEFF, shell, stored
from made_up import write_model, write_text_model

from dataeff_core import InputError
from dataeff_pretrained import Backbone, Sentences

FIRST, SECOND = "1" * 40, "2" * 40
RUN = ["run", "-d", "digits", "-p", "learning-curve(per_class=2)"]
IMAGES = np.random.RandomState(0).rand(2, 3, 28, 28).astype(np.float32)


class Hub(http.server.BaseHTTPRequestHandler):
    """Serves each folder that is named by a commit, as that commit of any model."""

    def do_GET(self):
        self.server.asked.append(self.path)
        parts = self.path.partition("?")[0].split("/")
        is_listing = parts[1] == "api"
        revision = (parts[6:] or ["main"])[0] if is_listing else parts[4]
        folder = Path(self.server.main if revision == "main" else revision)
        if "gated" in parts and not is_listing:
            return self.answer(403, b"", {"X-Error-Code": "GatedRepo"})
        if "absent" in parts or not folder.is_dir():
            return self.answer(
                404, b"", {"X-Error-Code": "RevisionNotFound" if "m" in parts else "RepoNotFound"}
            )
        if "tree" in parts:
            names = [path.relative_to(folder).as_posix() for path in folder.rglob("*.*")]
            files = [
                {"type": "file", "path": name, "size": (folder / name).stat().st_size, "oid": FIRST}
                for name in names
            ]
            return self.answer(200, json.dumps(files).encode(), {})
        if is_listing:
            return self.answer(200, json.dumps({"id": "m", "sha": folder.name}).encode(), {})
        body = folder.joinpath(*parts[5:]).read_bytes()
        self.answer(200, body, {"X-Repo-Commit": folder.name, "ETag": hashlib.sha1(body).hexdigest()})

    do_HEAD = do_GET

    def answer(self, status, body, headers):
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body if self.command == "GET" else b"")

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(monkeypatch, tmp_path):
    monkeypatch.setenv("DATAEFF_CACHE", str(tmp_path / "cache"))
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.asked, server.main, url = [], FIRST, f"http://127.0.0.1:{server.server_port}"
        template = url + "/{repo_id}/resolve/{revision}/{filename}"
        for name, value in {
            "ENDPOINT": url,
            "HUGGINGFACE_CO_URL_TEMPLATE": template,
            "HF_HUB_CACHE": str(tmp_path / "hub"),
            "HF_HUB_OFFLINE": False,
        }.items():
            monkeypatch.setattr(huggingface_hub.constants, name, value)
        monkeypatch.setattr(huggingface_hub.hf_api.api, "endpoint", url)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def edit(path, **changes):
    Path(path).write_text(json.dumps(json.loads(Path(path).read_text()) | changes))


@pytest.mark.parametrize(("learner", "write"), [(Backbone, write_model), (Sentences, write_text_model)])
def test_a_model_stays_at_the_commit_that_was_first_used(hub, learner, write):
    write(FIRST, 0), write(SECOND, 1)
    assert learner("us/m").weights_digest(False) == "" and not hub.asked
    digest = learner("us/m").weights_digest(True)
    hub.main = SECOND
    for name in ("config.json", "model.safetensors"):  # another program's download
        assert SECOND in huggingface_hub.hf_hub_download("us/m", name)
    hub.asked.clear()
    assert learner("us/m").weights_digest(True) == digest == learner(FIRST).weights_digest(False)
    assert learner("us/m").pinned() == {"commit": FIRST} and learner(FIRST).pinned() == {} and not hub.asked
    assert (
        learner("us/m", commit=SECOND).weights_digest(True) == learner(SECOND).weights_digest(False) != digest
    )


@pytest.mark.parametrize(
    ("model", "commit", "advice"),
    [
        ("us/gated", None, "Accept its terms"),
        ("us/absent", None, "neither a folder nor on"),
        ("us/m", SECOND, "has no commit"),
        (FIRST, FIRST, "is a folder"),
    ],
)
def test_a_model_that_cannot_be_had_gets_the_right_advice(hub, model, commit, advice):
    write_model(FIRST)
    with pytest.raises(InputError, match=advice):
        Backbone(model, commit=commit).folder()


@pytest.mark.parametrize("lists_modules", [True, False])
def test_what_another_program_left_in_the_cache_is_completed_once(hub, lists_modules):
    write_text_model(FIRST, pooling="cls")
    if not lists_modules:
        Path(FIRST, "modules.json").unlink()
    for name in ("config.json", "model.safetensors", "tokenizer.json"):
        huggingface_hub.hf_hub_download("us/m", name)
    found = [Sentences("us/m").weights_digest(download) for download in (False, True, False)]
    assert found == ["", *[Sentences(FIRST).weights_digest(False)] * 2]


def test_a_timm_model_is_refused_before_its_weights_are_fetched(hub):
    write_model(FIRST)
    Path(FIRST, "config.json").write_text('{"architecture": "resnet18", "pretrained_cfg": {}}')
    with pytest.raises(InputError, match="timm's format"):
        Backbone("us/m").folder()
    assert not any("safetensors" in path for path in hub.asked)


def with_index(shard):
    Path("tiny/model.safetensors").rename(Path("tiny", shard))
    Path("tiny/model.safetensors.index.json").write_text(json.dumps({"weight_map": {"a": shard}}))


@pytest.mark.parametrize(("learner", "write"), [(Backbone, write_model), (Sentences, write_text_model)])
@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda: Path("tiny/model.safetensors").rename("tiny/pytorch_model.bin"), "has no model.safetensors"),
        (lambda: with_index("part.bin"), "names 'part.bin'"),
        (lambda: with_index("../part.safetensors"), "own folder"),
        (lambda: edit("tiny/config.json", transformers_weights="other.safetensors"), "transformers_weights"),
        (lambda: edit("tiny/config.json", text_config={"quantization_config": {"bits": 4}}), "quantization"),
        (lambda: Path("tiny/adapter_config.json").touch(), "has an adapter"),
        (lambda: Path("tiny/config.json").write_text("{"), "config.json is damaged"),
    ],
)
def test_a_model_that_would_load_other_files_is_refused_in_planning(learner, write, change, message):
    write("tiny")
    change()
    with pytest.raises(InputError, match=message):
        learner("tiny").weights_digest(False)


@pytest.mark.parametrize("module", [{"type": "custom_st.Transformer"}, {"path": "../other"}])
def test_only_standard_modules_from_the_models_own_folder_are_run(module):
    write_text_model("tiny")
    first, second = json.loads(Path("tiny/modules.json").read_text())
    Path("tiny/modules.json").write_text(json.dumps([first | module, second]))
    with pytest.raises(InputError, match="Only the standard modules"):
        Sentences("tiny").weights_digest(False)


@pytest.mark.parametrize("key", ["attn_implementation", "_attn_implementation"])
def test_no_kernel_is_fetched_whatever_the_config_says(hub, monkeypatch, key):
    fetched = []
    monkeypatch.setattr("transformers.modeling_utils.kernelize", lambda *given, **_: fetched.append(given))
    for learner, write, items in ((Backbone, write_model, IMAGES), (Sentences, write_text_model, ["a", "b"])):
        write("plain")
        shutil.copytree("plain", name := learner.__name__)
        edit(f"{name}/config.json", **{key: "us/absent"})
        assert np.array_equal(learner(name).encode(items, "cpu"), learner("plain").encode(items, "cpu"))
    assert not hub.asked and not fetched


def test_shards_are_read_and_cut_off_weights_are_bad_input():
    from transformers import AutoModel

    write_model("tiny")
    AutoModel.from_pretrained("tiny", use_kernels=False).save_pretrained("sharded", max_shard_size=20_000)
    shutil.copy("tiny/preprocessor_config.json", "sharded")
    assert np.array_equal(Backbone("sharded").encode(IMAGES, "cpu"), Backbone("tiny").encode(IMAGES, "cpu"))
    os.truncate(max(Path("sharded").glob("*-of-*")), 100)
    with pytest.raises(InputError, match="Cannot load the model in sharded"):
        Backbone("sharded").encode(IMAGES, "cpu")


def test_a_folders_model_is_run_again_when_its_weights_change(cli):
    found = []
    for seed in (0, 0, 1):
        write_model("tiny", seed)
        done = cli(*RUN, "-l", "backbone(model=tiny)")
        found.append(("1 trained" in done.stderr, stored()[0]["metrics"]["log_loss"]))
    assert [trained for trained, _ in found] == [True, False, True] and found[0][1] != found[2][1]
    assert stored()[0]["pretrained"] == "tiny" and stored()[0]["provenance"]["sources"]["learner.weights"]


@pytest.mark.slow
def test_without_a_network_or_the_extra_one_message_says_what_to_do(cli, monkeypatch):
    offline = os.environ | {"HF_HOME": "empty", "HF_HUB_CACHE": "empty", "HF_HUB_OFFLINE": "1"}
    message = shell(*DATAEFF, *RUN, "-l", "backbone", env=offline, status=2).stderr
    assert message.count("\n") == 1 and "into a folder" in message
    assert "1 to run" in shell(*DATAEFF, *RUN, "-l", "backbone", "--dry-run", env=offline).stdout
    monkeypatch.setitem(sys.modules, "transformers", None)
    assert '".[pretrained]"' in cli(*RUN, "-l", "backbone", status=2).stderr
