"""Ranks a table both ways and runs every other kind of job: python rank.py URL KEY FILE TARGET"""

import json
import sys
from pathlib import Path

from clinrank_client import AuthenticatedClient, models
from clinrank_client.api.datasets import create_dataset
from clinrank_client.api.jobs import evaluate, get_job, list_jobs, profile, rank, transform
from clinrank_client.types import File

url, key, path, target = sys.argv[1:]
client = AuthenticatedClient(url, key, raise_on_unexpected_status=True)


def result_of(operation, body, kind):
    job = operation.sync(client=client, body=body)
    while job.status in (models.Status.QUEUED, models.Status.RUNNING):
        job = get_job.sync(job.id, client=client, prefer="wait=30")
    assert isinstance(job.result, kind), job.error
    return job.result


with Path(path).open("rb") as table:
    form = models.RankForm(File(table, "table.csv"), target, '{"methods": ["anova_f"]}')
    ranking = result_of(rank, form, models.RankResult)
    table.seek(0)
    upload = models.DatasetForm(File(table, "table.csv"))
    stored = {"dataset_id": create_dataset.sync(client=client, body=upload).id}

quick = {"methods": [models.RankRequestMethodsItem.ANOVA_F], **stored}
again = result_of(rank, models.RankRequest(target, **quick), models.RankResult)
assert again.selected == ranking.selected
latest = list_jobs.sync(client=client, kind=models.JobKind.RANK).items[0]
result_of(transform, models.TransformRequest(latest.id, **stored), models.TransformResult)
result_of(profile, models.ProfileRequest(**stored), models.ProfileResult)
logistic = [models.EvaluateRequestClassifiersItem.LOGISTIC]
request = models.EvaluateRequest(target, classifiers=logistic, **quick)
result_of(evaluate, request, models.EvaluateResult)

problem = rank.sync(client=client, body=models.RankRequest(target, cutoff="elbo", **stored))
score = ranking.features[0].scores["anova_f"].value
print(json.dumps({"selected": ranking.selected, "score": score, "refusal": problem.code}))
