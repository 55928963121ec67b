// Uploads a table, ranks it and prints the selection: node rank.js URL KEY FILE TARGET

import { readFileSync } from "node:fs";

import { createDataset, getJob, rank } from "./client";
import { client } from "./client/client.gen";

async function main(baseUrl: string, key: string, path: string, target: string) {
  client.setConfig({ baseUrl, auth: key });
  const file = new File([readFileSync(path)], "table.csv");
  const { data: dataset } = await createDataset({ body: { file }, throwOnError: true });

  const body = { dataset_id: dataset.id, target };
  let { data: job } = await rank({ body: { ...body, methods: ["anova_f"] }, throwOnError: true });
  while (job.status === "queued" || job.status === "running") {
    const waiting = { path: { job_id: job.id }, headers: { Prefer: "wait=30" } };
    job = (await getJob({ ...waiting, throwOnError: true })).data;
  }
  if (job.result?.kind !== "rank") throw new Error(job.error?.detail);

  const { error } = await rank({ body: { ...body, cutoff: "elbo" } });
  const score: number | null = job.result.features[0].scores["anova_f"].value;
  console.log(JSON.stringify({ selected: job.result.selected, score, refusal: error?.code }));
}

main(process.argv[2], process.argv[3], process.argv[4], process.argv[5]);
