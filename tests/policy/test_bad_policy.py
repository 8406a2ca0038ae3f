"""A policy is either loaded or refused with the file, the place and the cause."""

import copy
import tempfile
from pathlib import Path

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from kube_headroom.errors import HeadroomError
from kube_headroom.policy.policy import BUILT_IN, load_policy
from support.nodes import EKS, GKE, assess, make_node, policy_of


def memory(amount):
    return f"profile: [{{name: a, kubeReserved: {{memory: {amount}}}}}]"


def matching(item):
    return f"recommend: [{{profile: gke, match: [{item}]}}]"


def chain(length, line):
    return "".join(line.format(this=n, next=n + 1) for n in range(length))


REFUSALS = [
    (
        "profile:\n  - name: a\n    kubeReserverd: {}",
        "line 3, profile[0].kubeReserverd: unknown key 'kubeReserverd'; did you mean 'kubeReserved'?",
    ),
    (
        "profile:\n  - name: a\n    kubeReserved:\n      memory: 2GB",
        "line 4, profile[0].kubeReserved.memory: '2GB' is not a quantity",
    ),
    ("{}\n---\n---\n\nprofiles: []", "line 5, profiles: unknown key 'profiles'; did you mean 'profile'?"),
    ("profile: [{name: a, maxpods: 5}]", "did you mean 'maxPods'?"),
    ("profile: [{name: a, zzz: 5}]", "unknown key 'zzz'; choose from description,"),
    ("profile: [{name: a, maximumDeadContainers: 5}]", "unknown key 'maximumDeadContainers'"),
    ("profile: [{name: a, kubeReserved: {mem: 1Gi}}]", "did you mean 'memory'?"),
    ("profile: [{name: a, evictionHard: {memory.availble: 1Gi}}]", "did you mean 'memory.available'?"),
    ("profile: [{name: a, evictionHard: {memory.available: 0}}]", "write 0% to switch it off"),
    ("profile: [{name: a, evictionHard: memory.available<1Gi}]", "expected a mapping, but found a single value"),
    (
        "profile:\n  - name: a\n    evictionSoftGracePeriod:\n      memory.available: 90",
        "line 4, profile[0].evictionSoftGracePeriod.memory.available: '90' is not a duration",
    ),
    ("evictionSoftGracePeriod: {memory.availble: 1m}", "did you mean 'memory.available'?"),
    ("evictionMinimumReclaim: {nodefs.available: 1GB}", "nodefs.available: '1GB' is not a quantity"),
    ("evictionPressureTransitionPeriod: 300", "evictionPressureTransitionPeriod: '300' is not a duration"),
    ("imageMinimumGCAge: 1d", "imageMinimumGCAge: '1d' is not a duration"),
    ("containerLogMaxSize: 10MB", "containerLogMaxSize: '10MB' is not a quantity"),
    ("profile: [{name: a, imageGCHighThresholdPercent: 101}]", "<= 100"),
    ("profile: [{name: a, reservedSystemCPUs: 3-1}]", "not a CPU set"),
    ("profile: [{name: a, extends: ekss}]", "unknown profile 'ekss'; did you mean 'eks'?"),
    ("profile: [{name: a, extends: b}, {name: b, extends: c}, {name: c, extends: b}]", "cycle: b -> c -> b"),
    ("profile: [{name: a, extends: a}]", "cycle: a -> a"),
    ("profile: [{name: gke}]", "already defined"),
    ("profile: [{name: a b}]", "a name has up to 100 ASCII letters"),
    ('profile: [{name: "a\\n"}]', "a name has up to 100 ASCII letters"),
    ("profile: [{extends: gke}]", "the key 'name' is missing"),
    ("profile: {name: a}", "expected a list, but found a mapping"),
    ("profile: [{name: a, disabledChecks: [pool_drif]}]", "did you mean 'pool_drift'?"),
    ("profile: [{name: a, extends: nova, parameters: {firstcore: 1}}]", "did you mean 'firstCore'?"),
    ("profile: [{name: a, parameters: {x: $y, y: $x}, kubeReserved: {cpu: $x}}]", "cycle: x -> y -> x"),
    ("profile: [{name: a, pool: [{}]}]", "give one of"),
    ("parameters: {tieredCpu: 1}", "already defined"),
    ("recommend: [{profile: gek}]", "unknown profile 'gek'"),
    ("recommend: [{profile: gke, priority: high}]", "'high' is not valid here"),
    ("version: 2\nsomething: new", "only policies of version 1"),
    ('"null"', "expected a mapping"),
    ("version: &a 1\nprofile:\n  - {<<: {name: &a b}}\n  - <<: {name: a b}", "line 4, profile[1].name"),
    ("- a", "expected a mapping, but found a list"),
    ("profile: []\nprofile: []", "line 2, column 1: the key 'profile' is given twice"),
    ("profile:\n\t- name: a", "indent with spaces, not tabs"),
    ("version:\xa01\nprofile: []", "no-break spaces"),
    ("```yaml\nprofile: []\n```", "Markdown fence"),
    ("\n", "the file is empty"),
    ('"\\e[2J": 1', "\\x1b[2J"),
    (memory("-1Gi"), "negative or out of range"),
    (memory("10%"), "not a quantity"),
    (memory("1e999"), "exponent"),
    (memory("$nope"), "unknown parameter 'nope'"),
    (memory("!!python/object/apply:os.getpid []"), "but found a list"),
    (memory("{}"), "gives no amount"),
    (memory("{of: ram, share: 1%}"), "unknown input 'ram'"),
    (memory("{share: 1%}"), "needs an input"),
    (memory("{of: memory, share: 0.1}"), "not a percentage"),
    (memory("{of: cores, share: 1%}"), "use `each`"),
    (memory("{of: memory, each: 1Mi}"), "use `share`"),
    (memory("{of: memory, tiers: [{upTo: 2Gi, share: 1%}, {upTo: 1Gi, share: 1%}]}"), "above the one before"),
    (memory("{base: 1Gi, roundDown: 0}"), "step above zero"),
    (memory("{cases: [{upTo: 1, use: 1Gi}]}"), "needs an input"),
    (memory("{cases: [{match: [{label: a, type: pod}], use: 1Gi}]}"), "only under `recommend`"),
    (matching("{value: a}"), "tests one of"),
    (matching("{label: a=b}"), "under `value`"),
    (matching("{label: a, type: pods}"), "did you mean 'pod'?"),
    (matching("{field: osimage, value: a}"), "did you mean 'osImage'?"),
    (matching("{field: kubeletVersion, since: new}"), "write it like 1.29"),
    (matching("{annotation: a}"), "unknown annotation"),
]

PAST_LIMITS = {
    "size": ("#" * 1024**2 + "\n", "size limit of 1 MiB"),
    "nesting": ("profile: " + "[" * 200, "limit of 64 levels"),
    "aliases": ("a0: &a0 [x, x]\n" + chain(40, "a{next}: &a{next} [*a{this}, *a{this}]\n"), "aliases repeat more than"),
    "parameters": (
        memory("$p0") + "\nparameters:\n" + chain(10, "  p{this}: {{add: [" + "$p{next}, " * 9 + "]}}\n") + "  p10: 1",
        "limit of 200,000 values",
    ),
    "parameter chain": (memory("$p0") + "\nparameters:\n" + chain(2000, "  p{this}: $p{next}\n"), "limit of 24 levels"),
    "extends": ("profile:\n" + chain(100, "- {{name: p{this}, extends: p{next}}}\n"), "limit of 16 levels"),
    "variants": (
        "profile:\n- {name: p0}\n"
        + chain(9, "- {{name: p{next}, extends: p{this}, variants: [" + "{{}}," * 9 + "]}}\n"),
        "limit of 2048",
    ),
}


@pytest.mark.parametrize(
    ("text", "message"), [*REFUSALS, *PAST_LIMITS.values()], ids=[*(m for _, m in REFUSALS), *PAST_LIMITS]
)
def test_refusal(tmp_path, text, message):
    with pytest.raises(HeadroomError) as refusal:
        policy_of(tmp_path, text)
    assert str(refusal.value).startswith(f"{tmp_path}/policy.yaml: ")
    assert message in str(refusal.value)
    assert str(refusal.value).isprintable()


def test_unreadable_paths(tmp_path):
    with pytest.raises(HeadroomError, match=r"missing\.yaml: No such file"):
        load_policy([tmp_path / "missing.yaml"])
    (tmp_path / "policy.txt").write_bytes(b"# \xe9\n")
    with pytest.raises(HeadroomError, match="no file in this folder ends in"):
        load_policy([tmp_path])
    with pytest.raises(HeadroomError, match="save the file as UTF-8"):
        load_policy([tmp_path / "policy.txt"])


def test_unknown_profile_flag():
    with pytest.raises(HeadroomError, match="--profile: unknown profile 'Nova'; did you mean 'nova'"):
        load_policy(profile="Nova")


NODES = [make_node(**GKE), make_node(type="m5.large", **EKS), make_node((), version=""), make_node(windows=True)]


def loads_or_is_refused(data):
    """A policy that loads must also work on nodes."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "policy.yaml")
        path.write_bytes(data)
        try:
            policy = load_policy([path])
        except HeadroomError as error:
            return str(error).startswith(str(path))
    variants = [assess(node, policy).reserve.profile.variant for node in NODES]
    steps = [step for each in variants if each for resource in ("cpu", "memory") for step in each.steps(resource)]
    return all(step.text for step in steps)


def as_a_users(name):
    document = yaml.safe_load((BUILT_IN / f"{name}.yaml").read_text())
    return {"profile": [document["profile"][0] | {"name": "mine"}], "recommend": [{"profile": "mine"}]}


SEEDS = [as_a_users(name) for name in ("gke", "eks", "aks", "nova", "gardener")]
WORDS = st.sampled_from(
    [
        *("of", "base", "share", "each", "tiers", "add", "cases", "use", "upTo", "from", "atMost", "roundUp", "match"),
        *("unless", "variants", "extends", "parameters", "label", "field", "since", "memory", "cores", "pods", "mine"),
        *("unknown", "$", "$cpu", "$tieredCpu", "0", "-1", "1n", "7Ei", "9e99", "100%", "0%", "1.29", "", "<<"),
    ]
)
VALUES = st.recursive(
    WORDS | st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=4),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=3),
    max_leaves=4,
)


def slots(value):
    for key in range(len(value)) if isinstance(value, list) else value if isinstance(value, dict) else ():
        yield value, key
        yield from slots(value[key])


@settings(max_examples=200)
@given(
    st.sampled_from(SEEDS), st.integers(0, 999), st.sampled_from(["replace", "replace", "delete", "add"]), WORDS, VALUES
)
def test_fuzzed_structure(seed, position, edit, word, value):
    document = copy.deepcopy(seed)
    places = list(slots(document))
    holder, key = places[position % len(places)]
    if edit == "delete":
        del holder[key]
    else:
        holder[word if edit == "add" and isinstance(holder, dict) else key] = value
    assert loads_or_is_refused(yaml.dump(document, Dumper=yaml.CSafeDumper).encode())


@settings(max_examples=200)
@given(
    st.sampled_from(SEEDS),
    st.integers(0, 3000),
    st.integers(0, 9),
    st.binary(max_size=4) | st.text("&*!?:-[]{}|>'\"%<\n a", max_size=5).map(str.encode),
)
def test_fuzzed_text(seed, position, removed, inserted):
    data = yaml.dump(seed, Dumper=yaml.CSafeDumper).encode()
    position %= len(data)
    assert loads_or_is_refused(data[:position] + inserted + data[position + removed :])
