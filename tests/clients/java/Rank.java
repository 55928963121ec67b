// Uploads a table, ranks it and runs the other kinds of job: java Rank URL KEY FILE TARGET

import java.io.File;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import org.openapitools.client.ApiClient;
import org.openapitools.client.ApiException;
import org.openapitools.client.api.DatasetsApi;
import org.openapitools.client.api.JobsApi;
import org.openapitools.client.model.*;

public class Rank {
  static JobsApi jobs;

  static Job succeeded(Job job) throws ApiException {
    while (job.getStatus() == Status.QUEUED || job.getStatus() == Status.RUNNING) {
      job = jobs.getJob(job.getId(), "wait=30");
    }
    if (job.getResult() == null) throw new IllegalStateException(job.getError().getDetail());
    return job;
  }

  public static void main(String[] arguments) throws Exception {
    String url = arguments[0], key = arguments[1], path = arguments[2], target = arguments[3];
    var client = new ApiClient();
    client.updateBaseUri(url);
    client.setRequestInterceptor(request -> request.header("Authorization", "Bearer " + key));
    jobs = new JobsApi(client);
    String dataset = new DatasetsApi(client).createDataset(new File(path)).getId();

    var request = new RankRequest().datasetId(dataset).target(target);
    request.labels(Map.of("client", "java")).missingValues(Map.of("age", List.of("999")));
    Job panel = succeeded(jobs.rank(request, null, null));
    String report = Files.readString(jobs.getReport(panel.getId()).toPath());
    if (!report.contains("</html>")) throw new IllegalStateException("The report is cut short.");

    var transform = new TransformRequest().datasetId(dataset).jobId(panel.getId());
    succeeded(jobs.transform(transform, null, null)).getResult().getTransformResult();
    var predict = new PredictRequest().datasetId(dataset).jobId(panel.getId());
    succeeded(jobs.predict(predict, null, null)).getResult().getPredictResult();
    jobs.compareJobs(panel.getId(), panel.getId()).getChanges();
    var profile = new ProfileRequest().datasetId(dataset);
    succeeded(jobs.profile(profile, null, null)).getResult().getProfileResult();
    var evaluate = new EvaluateRequest().datasetId(dataset).target(target);
    evaluate.methods(List.of(EvaluateRequestMethodsItem.anova_f));
    evaluate.classifiers(List.of(EvaluateRequestClassifiersItem.logistic));
    succeeded(jobs.evaluate(evaluate, null, null)).getResult().getEvaluateResult();

    request = new RankRequest().datasetId(dataset).target(target);
    request.methods(List.of(RankRequestMethodsItem.anova_f));
    RankResult ranking = succeeded(jobs.rank(request, null, null)).getResult().getRankResult();
    var json = client.getObjectMapper();
    try {
      jobs.rank(request.cutoff("elbo"), null, null);
    } catch (ApiException refused) {
      String code = json.readValue(refused.getResponseBody(), Problem.class).getCode();
      var score = ranking.getFeatures().get(0).getScores().get("anova_f").getValue();
      var printed = Map.of("selected", ranking.getSelected(), "score", score, "refusal", code);
      System.out.println(json.writeValueAsString(printed));
    }
  }
}
