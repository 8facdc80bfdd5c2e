from pathlib import Path
from typing import Any

import click

from graphshot.commands.shared import PATH, broker_option, common_options, device_option, show


@click.command()
@click.option("--root", type=PATH, help="Time a few of these files, not a made-up video.")
@click.option("--backbone", help="Time this backbone, not the default.")
@device_option
@broker_option
@common_options
def doctor(root: Path | None, as_json: bool, **options: Any) -> None:
    """Check this machine, and time a short run. Paste the output into a bug report."""
    from graphshot.api.doctor import Finding, doctor

    subjects = [""]

    def report(finding: Finding) -> None:
        heading = "" if finding.subject == subjects[-1] else finding.subject
        subjects.append(finding.subject)
        if not as_json:
            click.echo(f"{heading:11}{finding.found}")
            if finding.fix:
                click.secho(f"{'':11}Fix: {finding.fix}", fg="red")

    findings = doctor(root, report=report, **options)
    problems = sum(bool(finding.fix) for finding in findings)
    show({"findings": findings, "problems": problems}, as_json, f"\nProblems: {problems or 'none'}")
    if problems:
        raise click.exceptions.Exit(1)
