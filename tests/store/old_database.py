"""`python -m tests.store.old_database` saves a database with a result of each kind.

Add one at each release, and never rewrite an earlier one: they prove that upgrades keep data.
"""

import sqlite3
import tempfile
from contextlib import closing
from importlib.metadata import version
from pathlib import Path

from tests.deployments import TABLE, Deployment

DUMPS = Path(__file__).parent / "old_databases"


def main():
    with tempfile.TemporaryDirectory() as folder, Deployment(folder, unruly=False) as site:
        site.command("keys", "create", "etl")
        client = site.api().client
        client.upload()
        ranked = client.run(methods=["auto", "risk_ratio"], cutoff="3", describe=2)
        client.run("profile")
        grid = {"methods": ["anova_f"], "cutoffs": ["2"], "classifiers": ["naive_bayes"]}
        client.run("evaluate", validation={"scheme": "kfold", "folds": 3}, **grid)
        client.run("transform", job_id=ranked["id"])
        client.ended(client.start(table=b"".join(TABLE.splitlines(keepends=True)[:2])))
        with closing(sqlite3.connect(site.settings["data_dir"] / "clinrank.db")) as connection:
            DUMPS.mkdir(exist_ok=True)
            (DUMPS / f"{version('clinrank')}.sql").write_text(
                "\n".join(connection.iterdump()) + "\n"
            )


if __name__ == "__main__":
    main()
