// Uploads a table, ranks it and runs the other kinds of job: dotnet Rank.dll URL KEY FILE TARGET

using System;
using System.Collections.Generic;
using System.IO;
using System.Text.Json;
using System.Threading.Tasks;
using Microsoft.Extensions.DependencyInjection;
using Org.OpenAPITools.Api;
using Org.OpenAPITools.Client;
using Org.OpenAPITools.Extensions;
using Org.OpenAPITools.Model;

var (url, key, path, target) = (args[0], args[1], args[2], args[3]);
var services = new ServiceCollection();
services.AddApi(api => api
    .AddTokens(new BearerToken(key))
    .AddApiHttpClients(client => client.BaseAddress = new Uri(url)));
var provider = services.BuildServiceProvider();
var jobs = provider.GetRequiredService<IJobsApi>();

var table = new FileParameter(File.OpenRead(path), Path.GetFileName(path));
var uploaded = await provider.GetRequiredService<IDatasetsApi>().CreateDatasetAsync(table);
var dataset = uploaded.Created()!.Id;

var panel = await Succeeded(await jobs.RankAsync(new RankRequest(target)
{
    DatasetId = dataset,
    Labels = new() { ["client"] = "csharp" },
    MissingValues = new Dictionary<string, string[]> { ["age"] = ["999"] },
}));
var report = new StreamReader((await jobs.GetReportAsync(panel.Id)).Ok()!).ReadToEnd();
if (!report.Contains("</html>")) throw new Exception("The report is cut short.");

await Succeeded(await jobs.TransformAsync(new TransformRequest(panel.Id) { DatasetId = dataset }));
await Succeeded(await jobs.PredictAsync(new PredictRequest(panel.Id) { DatasetId = dataset }));
var found = (await jobs.ListJobsAsync(label: new List<string> { "client:csharp" })).Ok()!.Items;
if (found.Count != 1) throw new Exception("The label does not find the job.");
await Succeeded(await jobs.ProfileAsync(new ProfileRequest { DatasetId = dataset }));
await Succeeded(await jobs.EvaluateAsync(new EvaluateRequest(target)
{
    DatasetId = dataset,
    Methods = [EvaluateRequestMethodsItem.anova_f],
    Classifiers = [EvaluateRequestClassifiersItem.logistic],
}));

var request = new RankRequest(target) { DatasetId = dataset, Methods = [RankRequestMethodsItem.anova_f] };
var ranking = (await Succeeded(await jobs.RankAsync(request))).Result!.RankResult!;
request.Cutoff = "elbo";
Console.WriteLine(JsonSerializer.Serialize(new
{
    selected = ranking.Selected,
    score = ranking.Features[0].Scores["anova_f"].Value,
    refusal = (await jobs.RankAsync(request)).UnprocessableContent()!.Code,
}));

async Task<Job> Succeeded(IAccepted<Job?> submitted)
{
    var job = submitted.Accepted() ?? throw new Exception(submitted.RawContent);
    while (job.Status is Status.Queued or Status.Running)
        job = (await jobs.GetJobAsync(job.Id, "wait=30")).Ok()!;
    return job.Result is null ? throw new Exception(job.Error?.Detail) : job;
}
