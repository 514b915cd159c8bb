"""The keys of `cutex info --json`, which scripts rely on."""

import json


def test_the_report_keeps_its_keys(cutex):
    report = json.loads(cutex("info --json"))
    assert set(report) == {"version", "cuda_feature", "selected", "fallback_reason", "devices"}
    cpu = report["devices"][-1]
    assert set(cpu) == {"device", "name", "compute_capability", "memory_bytes", "limits"}
    assert cpu["limits"] == {
        "array_1d": 131072,
        "array_2d": [131072, 65536],
        "array_3d": [16384] * 3,
        "cubemap": 32768,
        "layered": [32768, 32768, 2048],
        "linear_texture": 2**28,
        "mipmap": 32768,
        "pitched_texture": [131072, 65000],
        "shared_memory_bytes": 227 * 1024,
        "surface_1d": 32768,
    }
