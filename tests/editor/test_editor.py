"""`jobgen lsp` through pytest-lsp's client, and `jobgen schema` through tombi. $JOBGEN names the binary."""

import asyncio
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import pytest_lsp
from lsprotocol import types

REPOSITORY = Path(__file__).parents[2]
JOBGEN = str(Path(os.environ["JOBGEN"]).resolve())
BASE = "config/jobs/kubernetes/base.yaml"
BOARDS = "config/testgrids/boards.yaml"
PRESETS = "config/jobs/presets.yaml"
OWN = "config/jobs/kubernetes/own.yaml"
PRESET = """presets:
- labels:
    preset-go: "true"
  env:
  - {name: GOPATH, value: /go}
"""
JOB = """periodics:
- name: ci-own
  cluster: k8s-infra-prow-build
  interval: 1h
  decorate: true
  labels:
    preset-go: "true"
  annotations:
    testgrid-dashboards: sig-testing-misc
  extra_refs:
  - {org: kubernetes, repo: test-infra, base_ref: master, path_alias: k8s.io/test-infra}
  spec:
    containers:
    - image: example.com/runner:v1
      command: [make, test]
      env:
      - name: IMAGE_CONFIG_FILE
        value: /home/prow/go/src/k8s.io/test-infra/jobs/e2e_node/images.yaml
      resources:
        requests: {cpu: 1, memory: 1Gi}
        limits: {cpu: 1, memory: 1Gi}
"""

pytestmark = pytest.mark.asyncio


class Editor:
    def __init__(self, client, root):
        self.client, self.root, self.texts, self.version = client, root, {}, 0

    def uri(self, name):
        return (self.root / name).as_uri()

    def document(self, name):
        return types.TextDocumentIdentifier(self.uri(name))

    def run(self, *args):
        return subprocess.run([JOBGEN, *args], cwd=self.root, capture_output=True, text=True, check=False).stdout

    def send(self, name, text):
        self.version += 1
        if name in self.texts:
            document = types.VersionedTextDocumentIdentifier(version=self.version, uri=self.uri(name))
            change = types.TextDocumentContentChangeWholeDocument(text)
            self.client.text_document_did_change(types.DidChangeTextDocumentParams(document, [change]))
        else:
            item = types.TextDocumentItem(self.uri(name), "yaml", self.version, text)
            self.client.text_document_did_open(types.DidOpenTextDocumentParams(item))
        self.texts[name] = text

    async def findings(self, name):
        async with asyncio.timeout(60):
            while True:
                said = await self.client.published.get()
                if said.uri == self.uri(name) and said.version == self.version:
                    return said.diagnostics

    async def type(self, name, text=None):
        self.send(name, (self.root / name).read_text() if text is None else text)
        return await self.findings(name)

    def after(self, name, text):
        lines = self.texts[name][: self.texts[name].index(text) + len(text)].split("\n")
        return types.Position(len(lines) - 1, len(lines[-1].encode("utf-16-le")) // 2)

    async def hover(self, name, text):
        params = types.HoverParams(self.document(name), self.after(name, text))
        return (await self.client.text_document_hover_async(params)).contents.value

    async def definition(self, name, text):
        params = types.DefinitionParams(self.document(name), self.after(name, text))
        [place] = await self.client.text_document_definition_async(params)
        path = next(path for path in self.root.rglob("*") if path.as_uri() == place.uri)
        return str(path.relative_to(self.root)), path.read_text().split("\n")[place.range.start.line].strip()

    async def completions(self, name, text):
        """`|` marks the cursor."""
        self.texts[name], is_open = text, name in self.texts
        position = self.after(name, text.split("|")[0])
        if not is_open:
            del self.texts[name]
        self.send(name, text.replace("|", "", 1))
        items = await self.client.text_document_completion_async(types.CompletionParams(self.document(name), position))
        return [item.label for item in items]

    async def actions(self, name, finding):
        params = types.CodeActionParams(self.document(name), finding.range, types.CodeActionContext([finding]))
        actions = await self.client.text_document_code_action_async(params)
        return [action for action in actions if action.diagnostics[0].code == finding.code]

    def applied(self, name, action):
        text = self.texts[name]
        lines = text.splitlines(keepends=True)
        for edit in reversed(action.edit.changes[self.uri(name)]):
            start, end = (len("".join(lines[: at.line])) + at.character for at in (edit.range.start, edit.range.end))
            text = text[:start] + edit.new_text + text[end:]
        return text


def queueing_client():
    """The stock client can miss the second of two notifications that arrive together."""
    client = pytest_lsp.LanguageClient()
    client.published = asyncio.Queue()

    @client.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
    def published(params):
        client.published.put_nowait(params)

    return client


@pytest_lsp.fixture(
    config=pytest_lsp.ClientServerConfig(server_command=[JOBGEN, "lsp"], client_factory=queueing_client)
)
async def client(lsp_client: pytest_lsp.LanguageClient, tmp_path):
    capabilities = types.ClientCapabilities(text_document=types.TextDocumentClientCapabilities())
    await lsp_client.initialize_session(types.InitializeParams(capabilities, root_uri=tmp_path.as_uri()))
    yield
    await lsp_client.shutdown_session()


@pytest.fixture
def tree(client, tmp_path):
    root = tmp_path / "a tréé"
    shutil.copytree(REPOSITORY / "tests/fixtures/tree", root)
    (root / "jobs/e2e_node").mkdir(parents=True)
    for name, text in {PRESETS: PRESET, OWN: JOB, "jobs/e2e_node/images.yaml": "images: {}\n"}.items():
        (root / name).write_text(text)
    return Editor(client, root)


@pytest.fixture
def shipped(client, tmp_path):
    shutil.copy(REPOSITORY / "jobs.toml", tmp_path)
    for name in ["golden", "templates"]:
        shutil.copytree(REPOSITORY / name, tmp_path / name)
    return Editor(client, tmp_path)


def codes(findings):
    return [finding.code for finding in findings]


async def assert_as_check(editor, name, old, new):
    text = (editor.root / name).read_text()
    assert old in text
    text = text.replace(old, new, 1)
    found = await editor.type(name, text)
    (editor.root / name).write_bytes(text.encode())
    checked = json.loads(editor.run("check", "--format", "json"))["findings"]
    expected = [
        (it["rule"], it["line"], f"{it['message']}\nhelp: {it['help']}") for it in checked if it["file"] == name
    ]
    assert expected
    # One cause is one diagnostic, with a line for the jobs that it reaches.
    shown = [(it.code, it.range.start.line + 1, re.sub(r"\nin \d+ jobs: .*", "", it.message)) for it in found]
    assert shown == list(dict.fromkeys(expected))


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        (OWN, "interval", "intervall"),
        (OWN, "sig-testing-misc", "sig-testing-mics"),
        (OWN, "ci-own", "ci-kubernetes-unit"),
        (OWN, "[make, test]", "[make, "),
        (OWN, "- name", "# jobgen: allow policy/cluster -- idle\n- name"),
        (PRESETS, "name: GOPATH", "nmae: GOPATH"),
        (PRESETS, "name: GOPATH", "name: GOPATH}\n  - {name: GOPATH"),
        (BOARDS, "dashboards:", "dashbords:"),
    ],
)
async def test_unsaved_text_gets_the_findings_of_check(tree, name, old, new):
    await assert_as_check(tree, name, old, new)


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("jobs.toml", "memory = ", "memroy = "),
        ("jobs.toml", 'cluster = "k8s-infra-prow-build"', 'cluster = "nowhere"'),
        ("templates/periodic.hbs", "\n", "\n{{#if\n"),
    ],
)
async def test_manifests_and_templates_get_them_too(shipped, name, old, new):
    await assert_as_check(shipped, name, old, new)


async def test_columns_count_utf16_whatever_the_line_ends(tree):
    text = JOB.replace("{cpu: 1,", '{"😀": 1, cpu: lots,', 1).replace("\n", "\r\n")
    found = await tree.type(OWN, text)
    assert tree.after(OWN, "cpu: lots") in [it.range.end for it in found]


async def test_half_typed_files_and_a_burst_of_edits(tree):
    clean = await tree.type(OWN)
    for end in range(0, len(JOB), 23):
        await tree.type(OWN, JOB[:end])
    for end in range(len(JOB) + 1):
        tree.send(OWN, JOB[:end])
    assert await tree.findings(OWN) == clean


async def test_the_disk_may_change_underneath(tree):
    clean = await tree.type(OWN)
    for name in [OWN, PRESETS]:
        (tree.root / name).unlink()
    event = types.FileEvent(tree.uri(PRESETS), types.FileChangeType.Deleted)
    tree.client.workspace_did_change_watched_files(types.DidChangeWatchedFilesParams([event]))
    assert any("preset-go" in it.message for it in await tree.findings(OWN))
    shutil.move(tree.root / "config", tree.root / "away")
    await tree.type(OWN, JOB)
    shutil.move(tree.root / "away", tree.root / "config")
    (tree.root / PRESETS).write_text(PRESET)
    assert await tree.type(OWN, JOB) == clean


async def test_other_yaml_is_left_alone(tree):
    assert not await tree.type("chart.yaml", "kind: [")


async def test_hover(tree):
    await tree.type(BASE)
    assert "**blocking**" in await tree.hover(BASE, "ci-kubernetes-un")
    await tree.type(OWN, JOB.replace("interval", "intervall"))
    assert "GOPATH" in await tree.hover(OWN, "preset-g")
    assert await tree.hover(OWN, "interv") == tree.run("explain", "prow/unknown-field")


async def test_definitions(tree):
    await tree.type(OWN)
    assert await tree.definition(OWN, "preset-g") == (PRESETS, 'preset-go: "true"')
    name, line = await tree.definition(OWN, "sig-testing-m")
    assert name == BOARDS and "name: sig-testing-misc" in line
    assert await tree.definition(OWN, "e2e_node/im") == ("jobs/e2e_node/images.yaml", "images: {}")


async def test_a_generated_line_leads_to_the_manifest(shipped):
    name = "golden/config/jobs/kubernetes/sig-node/node-conformance.yaml"
    await shipped.type(name)
    assert await shipped.definition(name, "cluster: k8s") == ("jobs.toml", 'cluster = "k8s-infra-prow-build"')


async def test_completion_in_yaml(tree):
    for name, text, wanted, unwanted in [
        (OWN, JOB + "  max_c|", "max_concurrency", "always_run"),
        (OWN, JOB + "      work|", "workingDir", "interval"),
        (OWN, "presubmits:\n  a/b:\n  - al|", "always_run", "interval"),
        (OWN, JOB.replace('preset-go: "true"', "pre|"), "preset-go", "name"),
        (OWN, JOB.replace("misc", "misc, sig-n|"), "sig-node-cri-o", "name"),
        (OWN, JOB.replace("k8s-infra-prow-build", "|"), "eks-prow-build-cluster", "name"),
        (BOARDS, "dashboards:\n- name: a\n  dash|", "dashboard_tab", "interval"),
    ]:
        offered = await tree.completions(name, text)
        assert wanted in offered and unwanted not in offered, text


async def test_completion_in_a_half_typed_manifest(shipped):
    text = (shipped.root / "jobs.toml").read_text().replace("|", "") + "\n[mixin.big]\ncpu = 8\n[[override]]\n"
    await shipped.type("jobs.toml", text + 'where.runtime = "crio"\nuse = "big"\n')
    assert await shipped.completions("jobs.toml", text + 'use = ["|') == ["big"]
    assert await shipped.completions("jobs.toml", text + 'where = { runtime = "crio", cgroup = "|') == ["v1", "v2"]
    assert "memory" in await shipped.completions("jobs.toml", text + "periodic.mem|")
    assert "decorate" in await shipped.completions("templates/periodic.hbs", "dec|")


async def test_a_waiver_holds_once_it_has_a_reason(tree):
    before = codes(await tree.type(OWN))
    found = await tree.type(OWN, JOB.replace("k8s-infra-prow-build", "nowhere"))
    [finding] = [it for it in found if it.code not in before]
    [waive] = [it for it in await tree.actions(OWN, finding) if it.title.startswith("Waive")]
    text = tree.applied(OWN, waive)
    assert "manifest/invalid-waiver" in codes(await tree.type(OWN, text))
    assert codes(await tree.type(OWN, text.replace(" --\n", " -- agreed\n"))) == before


async def test_a_generated_job_is_waived_in_the_manifest(shipped):
    before = codes(await shipped.type("jobs.toml"))
    found = await shipped.type("jobs.toml", shipped.texts["jobs.toml"].replace("k8s-infra-prow-build", "nowhere"))
    finding = next(it for it in found if it.code.startswith("policy/") and it.code not in before)
    waive = next(it for it in await shipped.actions("jobs.toml", finding) if it.title.startswith("Waive"))
    after = await shipped.type("jobs.toml", shipped.applied("jobs.toml", waive).replace('reason = ""', 'reason = "a"'))
    assert "in 8 jobs" in finding.message
    assert "in 7 jobs" in next(it for it in after if it.code == finding.code).message


async def test_a_quick_fix_restores_a_misspelt_key(tree):
    found = await tree.type(OWN, JOB.replace("decorate", "decorat"))
    finding = next(it for it in found if it.code == "prow/unknown-field")
    [fix] = await tree.actions(OWN, finding)
    assert tree.applied(OWN, fix) == JOB


async def test_what_prow_refuses_cannot_be_waived(tree):
    found = await tree.type(OWN, JOB.replace("decorate", "decorat"))
    finding = next(it for it in found if it.code == "prow/unknown-field")
    assert not [it for it in await tree.actions(OWN, finding) if it.title.startswith("Waive")]


async def test_tombi_accepts_the_shipped_manifest_and_no_typo(shipped):
    (shipped.root / "jobs.schema.json").write_text(shipped.run("schema"))
    manifest = shipped.root / "jobs.toml"
    text = "#:schema ./jobs.schema.json\n\n" + manifest.read_text()

    def lint(text):
        manifest.write_text(text)
        command = [Path(sys.executable).with_name("tombi"), "lint", "--offline", "--no-cache", "jobs.toml"]
        done = subprocess.run(command, cwd=shipped.root, capture_output=True, text=True, check=False)
        return done.returncode, done.stdout + done.stderr

    code, said = lint(text)
    assert code == 0 and "Warning" not in said, said
    code, said = lint(text.replace("memory = ", "memroy = "))
    assert code == 1 and "memroy" in said, said
