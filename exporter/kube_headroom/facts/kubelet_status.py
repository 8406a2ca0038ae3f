"""Why a kubelet could not be read, and what fixes it."""

from msgspec import Struct

# The `reason` label of headroom_node_kubelet_error_info takes only these values.
FIXES = {
    "unreachable": "Check that the kubelet runs, and that its port is open to the exporter or, with --kubelet-access "
    "proxy, to the API server.",
    "api_unreachable": "Check the API server, which is needed to reach kubelets or to be let in by them. The kubelet "
    "itself may be well.",
    "timeout": "Check the node's load, and that no firewall or NetworkPolicy drops traffic to the kubelet's port.",
    "tls_unverified": "The kubelet's certificate has another CA or does not name the node. Use --kubelet-access proxy, "
    "or give its CA with --kubelet-ca, or set serverTLSBootstrap: true on the kubelet.",
    "unauthorized": "The kubelet refuses the token. Set authentication.webhook.enabled, or use --kubelet-access proxy.",
    "forbidden": "Grant get on nodes/stats and nodes/configz, or on nodes/proxy with --kubelet-access proxy.",
    "needs_proxy": "Before Kubernetes 1.33, /configz needs nodes/proxy. Use --kubelet-access proxy.",
    "not_found": "The kubelet does not serve this path. /configz needs enableDebuggingHandlers: true.",
    "server_error": "The kubelet failed to answer. Read its log, and check the container runtime.",
    "redirect": "Something other than a kubelet answers there. Check the node's address and port.",
    "bad_reply": "The reply is not what a kubelet sends. Check the node's address and port.",
    "frozen": "The kubelet keeps repeating old figures. Read its log, and restart it and the container runtime.",
    "too_large": "The reply is past the size limit. Check what answers at the node's address and port.",
    "bad_address": "The node names no address that is safe to dial. Fix its address, or use --kubelet-access proxy.",
    "no_token": "No token for kubelets could be had. Set --kubelet-service-account and allow create on its "
    "serviceaccounts/token, or use --kubelet-access proxy.",
    "disabled": "Kubelets are not read. Use --kubelet-access direct or proxy.",
}


class KubeletFault(Struct, frozen=True):
    reason: str
    detail: str = ""

    @property
    def fix(self) -> str:
        return FIXES[self.reason]
