"""Drives the `lab` script. Whatever runs inside the lab's network goes through `lab run`."""

import json
import os
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import yaml

SCRIPT = Path(__file__).with_name("lab")
RUN = Path(os.environ.get("LAB_DIR") or Path(tempfile.gettempdir(), "headroom-lab")) / "run"
HOST = "192.0.2.1"  # the control plane, and the tests' own listeners
PATIENCE = 300  # seconds; only a failing test waits this long


def eventually(condition, describe=lambda: "", patience=PATIENCE):
    """Waits until a function gives something true, and returns that."""
    deadline = time.monotonic() + patience
    while not (result := condition()):
        assert time.monotonic() < deadline, f"waited in vain\n{describe()}"
        time.sleep(0.5)
    return result


def script(*arguments, stdin="", env=None, check=True):
    done = subprocess.run(
        [SCRIPT, *map(str, arguments)],
        input=stdin,
        env=os.environ | (env or {}),
        capture_output=True,
        text=True,
        timeout=4 * PATIENCE,
        check=False,
    )
    assert not (check and done.returncode), f"lab {arguments[:4]} failed\n{done.stdout}{done.stderr}"
    return done


def rule(resources, verbs="list watch", group="", **fields):
    return {"apiGroups": [group], "resources": resources.split(), "verbs": verbs.split(), **fields}


def definition(kind, group, scope):
    plural = f"{kind.lower()}s"
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{plural}.{group}"},
        "spec": {
            "group": group,
            "scope": scope,
            "names": {"kind": kind, "plural": plural},
            "versions": [{"name": "v1", "served": True, "storage": True, "schema": schema}],
        },
    }


class Lab:
    """A control plane that is up."""

    def __init__(self):
        version = json.loads(self.kubectl("get", "--raw", "/version"))
        self.version = (int(version["major"]), int(version["minor"].rstrip("+")))
        self.has_configz_right = self.version >= (1, 33)

    def run(self, *command, **options):
        return script("run", *command, **options)

    def wait_until_ready(self):
        eventually(lambda: not self.run("kubectl", "get", "--raw", "/readyz", check=False).returncode)

    @contextmanager
    def background(self, log, *command):
        """A program that runs until the block ends, with its output in the file `log`."""
        with log.open("w") as output:
            process = subprocess.Popen(
                [SCRIPT, "run", *map(str, command)], stdin=subprocess.DEVNULL, stdout=output, stderr=output
            )
        try:
            yield process
        finally:
            process.kill()
            process.wait()

    def fetch(self, url, *options):
        """The status and the body. The status is 0 if nothing answers."""
        command = ("curl", "--silent", "--noproxy", "*", "--max-time", 60, "--write-out", "%{http_code}")
        done = self.run(*command, *options, url, check=False)
        return (0, "") if done.returncode else (int(done.stdout[-3:]), done.stdout[:-3])

    def kubectl(self, *arguments, stdin=""):
        return self.run("kubectl", *arguments, stdin=stdin).stdout

    def get(self, *arguments):
        return json.loads(self.kubectl("get", *arguments, "--output=json"))

    def apply(self, *objects):
        """Tries again, because the server's caches take a moment to learn of a new CRD or PriorityClass."""
        attempts = []

        def accepted():
            attempts.append(self.run("kubectl", "apply", "-f", "-", stdin=yaml.safe_dump_all(objects), check=False))
            return attempts[-1].returncode == 0

        eventually(accepted, lambda: attempts[-1].stderr)

    def add_bare_node(self, name, labels=None, **status):
        """A Ready Node with no kubelet behind it."""
        resources = {"cpu": "2", "memory": "4Gi", "ephemeral-storage": "20Gi", "pods": "110"}
        ready = [{"type": "Ready", "status": "True"}]
        status = {"capacity": resources, "allocatable": resources, "conditions": ready} | status
        node = {"apiVersion": "v1", "kind": "Node", "metadata": {"name": name, "labels": labels}, "status": status}
        self.kubectl("create", "--filename=-", stdin=json.dumps(node))

    def grant(self, account, *rules):
        """Makes a ServiceAccount in `default` if need be, and sets all its rights. They take a moment to apply."""
        rbac = {"apiVersion": "rbac.authorization.k8s.io/v1", "metadata": {"name": account}}
        self.apply(
            {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": account}},
            rbac | {"kind": "ClusterRole", "rules": list(rules)},
            rbac
            | {
                "kind": "ClusterRoleBinding",
                "roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": account},
                "subjects": [{"kind": "ServiceAccount", "name": account, "namespace": "default"}],
            },
        )

    def account(self, name, *rules):
        """The kubeconfig of a ServiceAccount that has these rights and no others, once they apply."""
        self.grant(name, *rules)
        last = rules[-1]
        resource, _, subresource = last["resources"][0].partition("/")
        target = "/".join([f"{resource}.{last['apiGroups'][0]}".rstrip("."), *last.get("resourceNames", [])])
        question = ("kubectl", "auth", "can-i", last["verbs"][0], target, f"--subresource={subresource}")
        eventually(
            lambda: not self.run(*question, f"--as=system:serviceaccount:default:{name}", check=False).returncode
        )
        config = yaml.safe_load((RUN / "admin.kubeconfig").read_text())
        config["users"][0]["user"] = {"token": self.kubectl("create", "token", name, "--duration=2h").strip()}
        path = RUN / f"account-{name}.kubeconfig"
        path.write_text(yaml.safe_dump(config))
        return path
