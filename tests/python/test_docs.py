"""Runs every command of the docs and of `--help`, page by page, in a folder with the data that they name."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import ROOT, call

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
REAL_TABLES = ["tables/titanic.csv", "tables/penguins.csv", "structure/sachs-interventions.csv"]
# Stands in for Slurm's launcher, with the four tasks that the example asks for.
SRUN = '#!/bin/bash\nwhile [[ $1 == --* ]]; do shift; done\nexec mpirun -n 4 "$@"\n'
ENVIRONMENT = {
    "SLURM_CPUS_PER_TASK": "1",
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
}


def blocks(page):
    """Each with its language. A command within a line counts as a block."""
    found = re.findall(r"```(\w+)\n(.*?)```|`(hsmhs-gpu [^`]+|cargo [^`]+|pip [^`]+)`", page.read_text(), re.DOTALL)
    return [(language or "sh", code or inline) for language, code, inline in found]


def is_for_ci(code):
    return code.startswith(("cargo ", "pip "))


def wording(line):
    return " ".join(re.sub(r"-?[\d.]+", " ", line).split())


@pytest.fixture
def run_in_folder(tmp_path):
    (tmp_path / "data").symlink_to(ROOT / "data")
    (tmp_path / "srun").write_text(SRUN)
    (tmp_path / "srun").chmod(0o755)
    path = os.pathsep.join([str(ROOT / "target/release"), str(tmp_path), os.environ["PATH"]])

    def run(program, code):
        for table in (Path(os.environ.get("HSMHS_DATA", ""), name) for name in REAL_TABLES):
            if table.name in code:
                if not table.exists():
                    pytest.skip("HSMHS_DATA names no reference data")
                shutil.copyfile(table, tmp_path / table.name)
        if "--grid" in code and not shutil.which("mpirun"):
            pytest.skip("Open MPI is not installed")
        environment = {**os.environ, **ENVIRONMENT, "PATH": path}
        done = subprocess.run(
            [*program, code], cwd=tmp_path, env=environment, check=False, capture_output=True, text=True
        )
        assert done.returncode == 0, f"{code}\n{done.stderr}"
        return done.stderr + done.stdout

    return run


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=lambda page: page.name)
def test_a_pages_commands_run_and_say_what_it_shows(page, run_in_folder):
    said, scripts = "", (ROOT / ".ci/run").read_text() + (ROOT / ".ci/installs").read_text()
    for language, code in blocks(page):
        if language == "sh" and is_for_ci(code):
            # Building and installing take minutes, so the CI scripts run these very lines.
            assert all(line.split("  #")[0] + "\n" in scripts for line in code.splitlines()), code
        elif language == "sh":
            said = run_in_folder(["bash", "-ec"], code)
        elif language == "console":
            assert {wording(line) for line in code.splitlines() if "…" not in line} <= set(
                map(wording, said.splitlines())
            )
    if python := "".join(code for language, code in blocks(page) if language == "python"):
        run_in_folder([sys.executable, "-c"], python)


def test_the_examples_in_the_help_run(run_in_folder):
    commands = re.findall(r"^  ([a-z]+)  ", call("--help"), re.MULTILINE)
    assert len(commands) > 10
    for command in ["", *commands[:-1]]:
        run_in_folder(["bash", "-ec"], re.split("Examples?:", call(*command.split(), "--help"))[1])


def test_the_shell_completes_commands_and_flags(run_in_folder):
    ask = "source <(hsmhs-gpu completions bash); COMP_WORDS=(hsmhs-gpu run --max-p); COMP_CWORD=2; _hsmhs__gpu hsmhs-gpu --max-p run"
    assert run_in_folder(["bash", "-c"], f'{ask}; echo "$COMPREPLY"') == "--max-parents\n"


def test_every_link_leads_somewhere():
    for page in PAGES:
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / file if file else page
            assert target.exists(), f"{page.name}: {file}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
                assert anchor in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in headings], anchor
