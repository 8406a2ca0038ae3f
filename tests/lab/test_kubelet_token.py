"""What a kubelet could do with the token that the exporter sends it."""

import json

import pytest
import trustme
import yaml

from lab.driver import HOST, RUN, eventually
from lab.monitoring import listening

pytestmark = pytest.mark.lab


@pytest.fixture
def sent_header(lab, serve, directly, tmp_path):
    """The Authorization header, as it arrives at a listener that a Node names as its kubelet."""
    ca = trustme.CA()
    ca.cert_pem.write_to_path(tmp_path / "ca.pem")
    ca.issue_cert(HOST).private_key_and_cert_chain_pem.write_to_path(tmp_path / "listener.pem")
    with listening(lab, tmp_path, tmp_path / "listener.pem") as listener:
        lab.add_bare_node(
            "listener",
            addresses=[{"type": "InternalIP", "address": HOST}],
            daemonEndpoints={"kubeletEndpoint": {"Port": listener.port}},
        )
        exporter = serve(*directly, "--kubelet-ca", tmp_path / "ca.pem")
        requests = eventually(listener.requests, exporter.read_log)
        assert requests[0]["path"] == "/stats/summary"
        yield requests[0]["headers"]["Authorization"]
        lab.kubectl("delete", "node", "listener")


def test_the_token_sent_to_kubelets_cannot_list_pods_or_do_anything_else(lab, directly, sent_header):
    def ask(header, path, *options):
        return lab.fetch(
            f"https://{HOST}:6443{path}", "--cacert", RUN / "ca.crt", "-H", f"Authorization: {header}", *options
        )

    own_token = yaml.safe_load(directly[1].read_text())["users"][0]["user"]["token"]
    assert ask(f"Bearer {own_token}", "/api/v1/pods")[0] == 200

    for path in ("/api/v1/pods", "/api/v1/nodes", "/api/v1/secrets", "/api/v1/nodes/listener/proxy/pods"):
        status, body = ask(sent_header, path)
        assert status == 403
        assert 'User "system:serviceaccount:default:headroom-kubelet" cannot' in json.loads(body)["message"]

    renewal = "/api/v1/namespaces/default/serviceaccounts/headroom-kubelet/token"
    assert ask(sent_header, renewal, "--json", "{}")[0] == 403
