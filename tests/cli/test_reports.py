"""Help, `transom devices`, and what --time and --json say."""

import json
import re

import numpy as np
import pytest

STEPS = ["start_up", "read", "transfer", "warm_up", "compute", "verify", "write"]


def test_version_and_help(transom):
    assert re.fullmatch(r"transom \d+\.\d+\.\d+\n", transom("--version"))
    assert {"transpose", "eval", "matmul", "devices"} <= set(transom("--help").split())
    assert "a command is required" in transom.error(status=2)


@pytest.mark.parametrize("command", ["transpose", "eval", "matmul", "devices"])
def test_each_command_has_the_shared_options(transom, command):
    shared = {"--device", "--threads", "--verify", "--time", "--time-limit", "--json"}
    assert shared <= set(transom(command, "--help").split())


def test_devices_lists_each_device_and_why_a_back_end_is_absent(transom, inventory):
    text = transom("devices")
    assert inventory["devices"][0]["device"] == "cpu"
    assert f"instruction set  {inventory['devices'][0]['instruction_set']}\n" in text
    for found in inventory["devices"]:
        assert f"{found['device']}: {found['name']}\n" in text
        assert found["architecture"] in text
        assert f"BLAS             {found['blas'] or 'none found'}" in text
        assert found["memory_bytes"] > 0
        assert found["multiprocessors"] > 0
        assert all(limit > 0 for limit in found["limits"].values())
        assert found["load"] is None or 0 <= found["load"] <= 1
    assert [back_end["name"] for back_end in inventory["back_ends"]] == ["cpu", "cuda", "hip"]
    for back_end in inventory["back_ends"]:
        assert back_end["available"] or f"{back_end['name']}: unavailable: {back_end['reason']}\n" in text


def test_devices_can_try_out_one_device(transom, device, gpus):
    report = json.loads(transom("devices", "--device", device, "--verify", "--time", "--json"))
    [found] = report["devices"]
    assert found["device"] in (gpus if device == "gpu" else ["cpu"])
    assert found["verified"]
    assert report["seconds"]["start_up"] > 0


def test_devices_says_when_floats_do_without_a_blas(transom, monkeypatch):
    monkeypatch.setenv("TRANSOM_BLAS", "none")
    assert "none found: the portable kernel multiplies floats" in transom("devices", "--device", "cpu")
    assert json.loads(transom("devices", "--device", "cpu", "--json"))["devices"][0]["blas"] is None


def test_threads_sets_the_limit(transom):
    report = json.loads(transom("devices", "--device", "cpu", "--threads", "3", "--json"))
    assert report["devices"][0]["limits"] == {"threads": 3}


def test_time_goes_to_standard_error(transom):
    out, report = transom.run("transpose", "--time", piped="1 2 3\n4 5 6\n")
    assert out == "1 4\n2 5\n3 6\n"
    assert report.startswith("(2, 3) to (3, 2), text, 48 bytes, on cpu\n")
    steps = re.findall(r"^  (\S+) +\d+\.\d+ ms", report, re.MULTILINE)
    assert steps == ["start-up", "read", "transfer", "warm-up", "compute", "write"]
    assert re.search(r"compute .* GB/s", report)


def test_the_json_report(transom, device, gpus):
    array = np.arange(200 * 300, dtype="f4").reshape(200, 300)
    np.save("in.npy", array)
    report = json.loads(
        transom("transpose", "in.npy", "-o", "out.npy", "--device", device, "--verify", "--json")
    )
    np.testing.assert_array_equal(np.load("out.npy"), array.T)
    seconds = report.pop("seconds")
    assert list(seconds) == STEPS
    assert (seconds["transfer"] > 0) == (device == "gpu")
    assert report.pop("gigabytes_per_second") == pytest.approx(2 * array.nbytes / seconds["compute"] / 1e9)
    assert report.pop("device") in (gpus if device == "gpu" else ["cpu"])
    assert report == {
        "input_shape": [200, 300],
        "output_shape": [300, 200],
        "dtype": "float32",
        "bytes": array.nbytes,
        "verified": True,
    }


@pytest.mark.parametrize("output", [[], ["-o", "-"], ["-o", "/dev/stdout"]])
def test_the_json_report_keeps_out_of_a_result_on_standard_output(transom, output):
    out, report = transom.run("transpose", "--json", *output, piped="1 2\n")
    assert out == "1\n2\n"
    assert json.loads(report)["output_shape"] == [2, 1]
