"""Whatever the docs and the help cite exists."""

import re
import shlex

import pytest
import typer
from release.manual import FENCED, PAGES, ROOT, examples

import facedouble
from facedouble.cli.commands import app

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)

PATHS = [path for top in ("src", "tests", "benchmarks", "training", ".ci") for path in (ROOT / top).rglob("*")]
PATHS += ROOT.iterdir()


def commands(command, words=()):
    yield words, command
    for name, inner in getattr(command, "commands", {}).items():
        yield from commands(inner, (*words, name))


COMMANDS = dict(commands(typer.main.get_command(app)))


def parse(words):
    """Raises on an unknown command or flag, and on a missing argument."""
    name = max((name for name in COMMANDS if tuple(words[: len(name)]) == name), key=len)
    assert name, words
    COMMANDS[name].make_context(name[-1], words[len(name) :])


def prose(page):
    return FENCED.sub("", page.read_text(encoding="utf-8"))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("name", COMMANDS, ids=" ".join)
def test_every_help_has_an_example_that_parses_and_a_line_for_each_flag(name):
    command = COMMANDS[name]
    start, program, *words = shlex.split(command.epilog)
    assert (start, program, *words[: len(name)]) == ("Example:", "facedouble", *name)
    parse(words)
    assert [flag.name for flag in command.params if not flag.help] == []


@each_page
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page)):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        assert not anchor or anchor in anchors(linked), f"{target}#{anchor}"


def test_the_readme_leads_to_every_page():
    readme = prose(ROOT / "README.md")
    assert [page.name for page in PAGES if f"({page.relative_to(ROOT).as_posix()})" not in readme] == ["README.md"]


@each_page
def test_cited_files_and_their_functions_exist(page):
    cited = re.findall(r"([\w./]*(?:\w\.(?:py|npz)|\.ci/\w+))\b(?:::(\w+))?", page.read_text(encoding="utf-8"))
    for file, name in cited:
        found = [path for path in PATHS if path.as_posix().endswith(f"/{file}")]
        assert found, file
        if name:
            assert any(re.search(rf"(def|class) {name}\b", path.read_text(encoding="utf-8")) for path in found), name


@each_page
def test_cited_commands_flags_and_verbs_exist(page):
    for example in examples(page):
        if isinstance(example, list):
            parse(example)
    flags = {
        name for command in COMMANDS.values() for flag in command.params for name in (*flag.opts, *flag.secondary_opts)
    }
    scripts = "".join(script.read_text(encoding="utf-8") for script in ROOT.glob("benchmarks/*.py"))
    flags |= {"--help", *re.findall(r'"(--[\w-]+)"', scripts)}
    assert set(re.findall(r"`(--[\w-]+)", prose(page))) <= flags
    assert set(re.findall(r"\bfacedouble\.(\w+)[(`]", page.read_text(encoding="utf-8"))) <= set(facedouble.__all__)
