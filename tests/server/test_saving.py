"""The real program, with its history in a file and in a ConfigMap."""

import base64
import gzip

import msgspec
import pytest
from aiohttp import web

from kube_headroom.demo.api_server import status
from support.in_process import exporting
from support.program import RunningExporter, eventually

NEWER = gzip.compress(b'{"kind": "kube-headroom history", "format": 2}\n')


def saved_nodes(packed):
    records = map(msgspec.json.decode, gzip.decompress(packed).splitlines())
    return {each["node"]["name"]: each["node"] for each in records if "node" in each}


def serving(site, *arguments):
    return RunningExporter("serve", "--kubeconfig", site.kubeconfig(), "--interval=1", "--no-tuned", *arguments)


class ConfigMap:
    """It refuses a patch of an older version, as the lab's API server shows that a real one does."""

    def __init__(self, site):
        self.data, self.version, self.rival = {}, 1, None
        site.api_fault = self.serve

    @property
    def packed(self):
        return base64.b64decode(self.data.get("history.jsonl.gz", ""))

    async def serve(self, request):
        if request.path != "/api/v1/namespaces/monitoring/configmaps/history-0":
            return None
        if request.method == "PATCH":
            patch = await request.json()
            if self.rival:
                self.data, self.version, self.rival = self.rival, self.version + 1, None
            if patch["metadata"]["resourceVersion"] != str(self.version):
                return status(409, "the object has been modified")
            self.data, self.version = self.data | patch["binaryData"], self.version + 1
        return web.json_response({"metadata": {"resourceVersion": str(self.version)}, "binaryData": self.data})


async def test_it_is_saved_on_sigterm_and_read_at_the_next_start(site, tmp_path):
    await site.add_node("node", pods=3)
    path, starts = tmp_path / "history.gz", []
    for _ in range(2):
        async with serving(site, "--state", path) as exporter:
            await exporter.polled()
            await exporter.until(lambda series: series.value("headroom_history_saved_timestamp_seconds"))
            exporter.process.terminate()
            assert await exporter.process.wait() == 0
        starts.append(saved_nodes(path.read_bytes())["node"]["totals"]["memory.available"][2][0])
    assert starts[0] == starts[1]
    assert [each.name for each in tmp_path.glob("*history*")] == ["history.gz"]


@pytest.mark.parametrize("reason", ["damaged", "newer", "file_error"])
async def test_a_store_that_cannot_be_used_is_named_and_left_alone(site, tmp_path, reason):
    content = {"damaged": b"notes", "newer": NEWER}.get(reason)
    await site.add_node("node")
    path = tmp_path / ("history.gz" if content else "missing/history.gz")
    if content:
        path.write_bytes(content)
    async with serving(site, "--state", path) as exporter:
        assert (await exporter.polled()).value("headroom_history_error_info", reason=reason)
        assert f"the history in {path}" in (await exporter.get("/"))[1]
        exporter.process.terminate()
        await exporter.process.wait()
    assert exporter.log.count(f"the history in {path}") == 1
    assert content is None or path.read_bytes() == content


async def test_what_is_written_between_a_read_and_a_save_is_not_overwritten(site):
    await site.add_node("node")
    store = ConfigMap(site)
    async with exporting(site, state_configmap="monitoring/history") as running:
        keeper = running.exporter.keeper
        await eventually(lambda: keeper.saved_at)
        assert "node" in saved_nodes(store.packed)
        store.rival = {"history.jsonl.gz": base64.b64encode(NEWER).decode()}
        await keeper.save()
        assert (keeper.problem.reason, store.packed) == ("newer", NEWER)
        store.data = {}
        await keeper.save()
        assert keeper.problem is None
        assert "node" in saved_nodes(store.packed)
